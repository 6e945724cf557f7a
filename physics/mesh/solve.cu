// From the mesh's charges to its potential, in five passes: transforms along x and y, along z there and back,
// and back along y and x.

#include "physics/mesh/fourier.hpp"
#include "physics/mesh/influence.hpp"
#include "runtime/device/for_each.hpp"

namespace perdure::engine::mesh {
namespace {

enum class Pass { x, y, z, y_back, x_back };

// Two real rows make one complex line.
struct RowPairs {
  const Job& job;
  const Lines& lines;
  std::uint32_t first_line;

  struct Two {
    Complex a, b;
  };

  HD std::uint32_t row_of(std::uint32_t line) const { return 2 * (first_line + line); }
  // A row past the last stands for zeros. It is read like any other, so that no load waits behind a branch.
  HD std::uint32_t held(std::uint32_t row) const { return math::min(row, job.rows() - 1); }

  HD Real charge_at(std::uint32_t row, std::uint32_t point) const {
    const std::int64_t* first = job.charges + held(row) * job.row_room();
    const std::int64_t own = first[point], wrapped = first[job.x.points + point % order_max];
    return row < job.rows() ? static_cast<Real>(own + (point < order_max ? wrapped : 0)) : 0;
  }
  HD Complex spectrum_at(std::uint32_t row, std::uint32_t point) const {
    const Complex value = job.spectrum[held(row) * job.spectrum_row() + point];
    return row < job.rows() ? value : Complex{0, 0};
  }

  HD void load_charges() const {
    const Real quantum = math::reciprocal(job.charge_scale);
    lines.copy<true>(
        job.x.points,
        [&](std::uint32_t point, std::uint32_t line) {
          return Complex{quantum * charge_at(row_of(line), point),
                         quantum * charge_at(row_of(line) + 1, point)};
        },
        [&](std::uint32_t point, std::uint32_t line, Complex value) { lines.set(point, line, value); });
  }

  HD void store_spectra() const {
    lines.copy<true>(
        job.spectrum_row(),
        [&](std::uint32_t point, std::uint32_t line) {
          return Two{lines.at(point, line), lines.at(point == 0 ? 0 : job.x.points - point, line)};
        },
        [&](std::uint32_t point, std::uint32_t line, Two two) {
          const Complex a = two.a, b = two.b;
          const std::uint32_t row = row_of(line), place = row * job.spectrum_row() + point;
          if (row < job.rows()) job.spectrum[place] = {(a.re + b.re) / 2, (a.im - b.im) / 2};
          if (row + 1 < job.rows())
            job.spectrum[place + job.spectrum_row()] = {(a.im + b.im) / 2, (b.re - a.re) / 2};
        });
  }

  HD void load_spectra() const {
    lines.copy<true>(
        job.spectrum_row(),
        [&](std::uint32_t point, std::uint32_t line) {
          return Two{spectrum_at(row_of(line), point), spectrum_at(row_of(line) + 1, point)};
        },
        [&](std::uint32_t point, std::uint32_t line, Two two) {
          const Complex a = two.a, b = two.b;
          if (point == 0 || 2 * point == job.x.points) return lines.set(point, line, {a.re, b.re});
          lines.set(point, line, {a.re - b.im, a.im + b.re});
          lines.set(job.x.points - point, line, {a.re + b.im, b.re - a.im});
        });
  }

  // It also clears the charges, for the next step.
  HD void store_potential() const {
    lines.copy<true>(
        job.row_room(),
        [&](std::uint32_t point, std::uint32_t line) {
          const std::uint32_t past = point - job.x.points;
          return lines.at(point < job.x.points ? point : past < job.x.points ? past : 0, line);
        },
        [&](std::uint32_t point, std::uint32_t line, Complex value) {
          const std::uint32_t row = row_of(line), place = row * job.row_room() + point;
          if (row < job.rows()) job.potential[place] = value.re, job.charges[place] = 0;
          if (row + 1 < job.rows())
            job.potential[place + job.row_room()] = value.im, job.charges[place + job.row_room()] = 0;
        });
  }
};

template <Pass pass>
struct Tiles {
  static constexpr bool is_x = pass == Pass::x || pass == Pass::x_back, is_z = pass == Pass::z;

  Job job;

  HD const Axis& axis() const { return is_x ? job.x : is_z ? job.z : job.y; }
  HD std::uint32_t line_count() const {
    return is_x ? (job.rows() + 1) / 2 : job.spectrum_row() * (is_z ? job.y.points : job.z.points);
  }

  HD void run(Lines lines, std::uint32_t first_line) const {
    if constexpr (is_x) {
      const RowPairs rows{job, lines, first_line};
      pass == Pass::x ? rows.load_charges() : rows.load_spectra();
      transform(lines, job.x, pass == Pass::x_back);
      pass == Pass::x ? rows.store_spectra() : rows.store_potential();
    } else {
      run_on_spectrum(lines, first_line);
    }
  }

 private:
  HD void run_on_spectrum(Lines& lines, std::uint32_t first_line) const {
    const std::uint32_t count = line_count(), row = job.spectrum_row(), plane = row * job.y.points;
    const auto spectrum = [&, values = job.spectrum](std::uint32_t point, std::uint32_t line) -> Complex& {
      const std::uint32_t own = math::min(first_line + line, count - 1);
      return values[is_z ? point * plane + own : own / row * (plane - row) + own + point * row];
    };
    const auto held = [&](std::uint32_t point, std::uint32_t line) { return lines.at(point, line); };
    const Influence influence(job);
    lines.copy<false>(
        axis().points, [&](std::uint32_t point, std::uint32_t line) { return spectrum(point, line); },
        [&](std::uint32_t point, std::uint32_t line, Complex value) { lines.set(point, line, value); });
    for (int turn = 0; turn < (is_z ? 2 : 1); ++turn) {
      transform(lines, axis(), pass == Pass::y_back || turn == 1);
      if (is_z && turn == 0) apply_influence(influence, lines, first_line);
    }
    lines.copy<false>(axis().points, held, [&](std::uint32_t point, std::uint32_t line, Complex value) {
      if (first_line + line < count) spectrum(point, line) = value;
    });
  }

  HD void apply_influence(const Influence& influence, const Lines& lines, std::uint32_t first_line) const {
    const std::uint32_t count = line_count(), row = job.spectrum_row();
    lines.copy<false>(
        job.z.points, [&](std::uint32_t point, std::uint32_t line) { return lines.at(point, line); },
        [&](std::uint32_t point, std::uint32_t line, Complex charge) {
          const std::uint32_t own = first_line + line;
          if (own < count)
            lines.set(point, line, influence.potential_of(charge, own % row, own / row, point));
        });
    if (first_line != 0) return;
    Block::for_each(1, [&](std::uint32_t /*thread*/) {
      if (job.energy != nullptr) add_constant_terms(job);
      const Vec3 room = job.longest_edges - job.particles.geometry->box.lengths.as<Real>();
      if (Moment now = job; (room.x < 0 || room.y < 0 || room.z < 0) && now.begin())
        now.report(0, FaultReason::mesh_too_coarse);
    });
  }
};

#ifdef __CUDACC__
__device__ __forceinline__ void prefetch(const void* address) {
  asm volatile("prefetch.global.L1 [%0];" ::"l"(address));
}

// A small block finds room beside those of the pair loop.
template <Pass pass, std::uint32_t room>
struct TileOnGpu {
  static constexpr int block = Lines::gpu_threads, resident_blocks = room < 2048 ? 6 : 4;

  Tiles<pass> tiles;
  std::uint32_t count_log2;

  __device__ __forceinline__ void operator()() const {
    __shared__ Real values[4 * room];
    // The tables come into the cache with the lines, and not one by one as they are needed.
    const Job& job = tiles.job;
    for (std::uint32_t k = 16 * threadIdx.x; k < tiles.axis().points; k += 16 * block)
      prefetch(tiles.axis().roots + k);
    if (pass == Pass::z && threadIdx.x < 32) {
      prefetch(job.z.inverse_moduli + min(32 * threadIdx.x, job.z.points - 1));
      prefetch(job.y.inverse_moduli + min(32 * threadIdx.x, job.y.points - 1));
      prefetch(job.x.inverse_moduli + min(32 * threadIdx.x, job.x.points - 1));
    }
    if (Moment(job).begin()) tiles.run({values, tiles.axis().points, count_log2}, blockIdx.x << count_log2);
  }
};

template <Pass pass, std::uint32_t room>
void launch_tiles(Device& device, const char* name, const Tiles<pass>& tiles) {
  std::uint32_t count_log2 =
      tiles.line_count() < 4096 ? 3 : 4;  // small tiles spread a small mesh over the GPU
  while (tiles.axis().points * Lines::pitch_for(count_log2) > room) --count_log2;
  const std::uint64_t blocks = ((tiles.line_count() - 1) >> count_log2) + 1;
  launch(device, name, blocks * TileOnGpu<pass, room>::block, TileOnGpu<pass, room>{tiles, count_log2});
}
#endif

template <Pass pass>
void run_pass(Device& device, const char* name, const Job& job) {
  const Tiles<pass> tiles{job};
#ifdef __CUDACC__
  if (device.is_gpu()) {
    return tiles.axis().points <= 128 ? launch_tiles<pass, 1152>(device, name, tiles)
                                      : launch_tiles<pass, 3072>(device, name, tiles);
  }
#endif
  if (!Moment(job).begin()) return;
  launch_on_cpu(device, name, [&] {
    device.team().for_tasks(
        ((tiles.line_count() - 1) >> Lines::cpu_count_log2) + 1, [&](std::uint32_t tile) __attribute__((
                                                                     flatten)) {
          auto* room = reinterpret_cast<Real*>(device.team().buffer(team_place.index));
          Tiles<pass>(tiles).run({room, tiles.axis().points, Lines::cpu_count_log2},
                                 tile << Lines::cpu_count_log2);
        });
  });
}

}  // namespace

void solve(Device& device, const Job& job) {
  run_pass<Pass::x>(device, "mesh along x", job);
  run_pass<Pass::y>(device, "mesh along y", job);
  run_pass<Pass::z>(device, "mesh along z and back", job);
  run_pass<Pass::y_back>(device, "mesh back along y", job);
  run_pass<Pass::x_back>(device, "mesh back along x", job);
}

}  // namespace perdure::engine::mesh
