#pragma once

#include "physics/mesh/mesh_job.hpp"

// The discrete Fourier transform of some lines at once, by Stockham's scheme. A line goes through the same
// operations on every back end, whatever lines lie beside it.
namespace perdure::engine::mesh {

HD Complex operator+(Complex a, Complex b) { return {a.re + b.re, a.im + b.im}; }
HD Complex operator-(Complex a, Complex b) { return {a.re - b.re, a.im - b.im}; }
HD Complex operator*(Complex a, Complex b) {
  return {math::fma(a.re, b.re, -(a.im * b.im)), math::fma(a.re, b.im, a.im * b.re)};
}
HD Complex times_minus_i(Complex a) { return {a.im, -a.re}; }

// The lines of a GPU's block, or of a CPU's thread: point by point, with the lines side by side.
struct Lines {
  static constexpr std::uint32_t cpu_count_log2 = 4, gpu_threads_log2 = 8,
                                 gpu_threads = 1U << gpu_threads_log2;

  Real *re, *im, *spare_re, *spare_im;
  std::uint32_t count_log2;

  // Odd, so that a GPU can read along a line too without two threads meeting in one bank of memory.
  HD static std::uint32_t pitch_for(std::uint32_t count_log2) { return 1U << count_log2 | 1; }

  HD Lines(Real* room, std::uint32_t points, std::uint32_t count_log2)
      : re(room),
        im(re + points * pitch_for(count_log2)),
        spare_re(im + points * pitch_for(count_log2)),
        spare_im(spare_re + points * pitch_for(count_log2)),
        count_log2(count_log2) {}

#ifdef __CUDA_ARCH__
  using Index = std::uint32_t;
  HD Index place(Index point, Index line) const { return point * pitch_for(count_log2) + line; }
#else
  using Index = std::size_t;
  HD static Index place(Index point, Index line) { return point * pitch_for(cpu_count_log2) + line; }
#endif

  HD Complex at(Index point, Index line) const { return {re[place(point, line)], im[place(point, line)]}; }
  HD void set(Index point, Index line, Complex value) const {
    re[place(point, line)] = value.re, im[place(point, line)] = value.im;
  }
  HD void set_spare(Index point, Index line, Complex value) const {
    spare_re[place(point, line)] = value.re, spare_im[place(point, line)] = value.im;
  }

  // Calls body(point)(line) for all of them, and waits. The calls must not depend on each other.
  template <class Body>
  HD void in_parallel(std::uint32_t points, const Body& body) const {
#ifdef __CUDA_ARCH__
#pragma unroll 1
    for (std::uint32_t point = threadIdx.x >> count_log2; point < points; point += gpu_threads >> count_log2)
      body(point)(threadIdx.x & ((1U << count_log2) - 1));
    __syncthreads();
#else
    for (std::uint32_t point = 0; point < points; ++point) {
      const auto of_point = body(point);
#pragma omp simd
      for (Index line = 0; line < 1U << cpu_count_log2; ++line) of_point(line);
    }
#endif
  }

  // Calls write(point, line, read(point, line)) for all of them, and waits. Neighbouring threads take
  // neighbouring points if `along`, and otherwise neighbouring lines. A GPU thread waits for several reads at
  // once.
  template <bool along, class Read, class Write>
  HD void copy(std::uint32_t points, const Read& read, const Write& write) const {
#ifdef __CUDA_ARCH__
    constexpr std::uint32_t at_once = 2;
    const std::uint32_t step = gpu_threads >> count_log2;
    const std::uint32_t line =
        along ? threadIdx.x >> (gpu_threads_log2 - count_log2) : threadIdx.x & ((1U << count_log2) - 1);
#pragma unroll 1
    for (std::uint32_t first = along ? threadIdx.x & (step - 1) : threadIdx.x >> count_log2; first < points;
         first += at_once * step) {
      decltype(read(0, 0)) values[at_once];
#pragma unroll
      for (std::uint32_t k = 0; k < at_once; ++k) values[k] = read(min(first + k * step, points - 1), line);
#pragma unroll
      for (std::uint32_t k = 0; k < at_once; ++k) {
        if (first + k * step < points) write(first + k * step, line, values[k]);
      }
    }
    __syncthreads();
#else
    for (std::uint32_t line = 0; line < 1U << cpu_count_log2; ++line) {
      for (std::uint32_t point = 0; point < points; ++point) write(point, line, read(point, line));
    }
#endif
  }

  HD static void exchange(Real*& a, Real*& b) {
    Real* const first = a;
    a = b, b = first;
  }
};

// Joins one point each of `radix` transforms of the length `done`, for a transform of their joint length.
template <int radix>
struct Butterfly {
  const Lines& lines;
  Lines::Index first, to, done, stride;
  Complex twiddles[radix], roots[radix / 2 + 1];

  // `root_step` is the axis's length over the joint one.
  HD Butterfly(const Lines& lines, const Axis& axis, std::uint32_t first, std::uint32_t done,
               std::uint32_t root_step)
      : lines(lines), first(first), done(done), stride(axis.points / radix) {
    const std::uint32_t within = (done & (done - 1)) == 0 ? first & (done - 1) : first % done;
    to = (first - within) * radix + within;
    PERDURE_UNROLL
    for (int k = 1; k < radix; ++k) twiddles[k] = axis.roots[k * within * root_step];
    PERDURE_UNROLL
    for (int k = 1; k <= radix / 2; ++k) roots[k] = axis.roots[k * stride];
  }

  HD void operator()(Lines::Index line) const {
    Complex v[radix];
    v[0] = lines.at(first, line);
    PERDURE_UNROLL
    for (int k = 1; k < radix; ++k) v[k] = lines.at(first + k * stride, line) * twiddles[k];
    const auto put = [&](int k, Complex value) { lines.set_spare(to + k * done, line, value); };
    if constexpr (radix == 2) {
      put(0, v[0] + v[1]), put(1, v[0] - v[1]);
    } else if constexpr (radix == 4) {
      const Complex even = v[0] + v[2], odd = v[1] + v[3], low = v[0] - v[2],
                    high = times_minus_i(v[1] - v[3]);
      put(0, even + odd), put(1, low + high), put(2, even - odd), put(3, low - high);
    } else {
      // Opposite inputs share their cosines, and opposite outputs too.
      Complex total = v[0];
      PERDURE_UNROLL
      for (int k = 1; k <= radix / 2; ++k) total = total + (v[k] + v[radix - k]);
      put(0, total);
      PERDURE_UNROLL
      for (int out = 1; out <= radix / 2; ++out) {
        Complex cosines = v[0], sines{0, 0};
        PERDURE_UNROLL
        for (int k = 1; k <= radix / 2; ++k) {
          const int turn = out * k % radix;
          const Complex root = roots[turn <= radix / 2 ? turn : radix - turn];
          const Real sine = turn <= radix / 2 ? -root.im : root.im;
          const Complex sum = v[k] + v[radix - k], difference = v[k] - v[radix - k];
          cosines = {math::fma(root.re, sum.re, cosines.re), math::fma(root.re, sum.im, cosines.im)};
          sines = {math::fma(sine, difference.re, sines.re), math::fma(sine, difference.im, sines.im)};
        }
        put(out, cosines + times_minus_i(sines)), put(radix - out, cosines - times_minus_i(sines));
      }
    }
  }
};

// `left` is the axis's length over `done`. Each returns what is left after it.
template <int radix>
HD std::uint32_t stage(const Lines lines, const Axis& axis, std::uint32_t done, std::uint32_t left) {
  lines.in_parallel(axis.points / radix, [&](std::uint32_t first) {
    return Butterfly<radix>(lines, axis, first, done, left / radix);
  });
  return left / radix;
}

// For any radix, by the definition. Only a grid that a user gives can need it.
HD std::uint32_t slow_stage(const Lines& lines, const Axis& axis, std::uint32_t done, std::uint32_t radix) {
  const std::uint32_t stride = axis.points / radix, length = done * radix;
  lines.copy<false>(
      axis.points,
      [&](std::uint32_t to, std::uint32_t line) {
        const std::uint32_t first = to / length * done + to % done;
        Complex sum{0, 0};
        for (std::uint32_t k = 0; k < radix; ++k)
          sum = sum + lines.at(first + k * stride, line) * axis.roots[k * to % length * (stride / done)];
        return sum;
      },
      [&](std::uint32_t to, std::uint32_t line, Complex sum) { lines.set_spare(to, line, sum); });
  return stride / done;
}

// With exp(-2 pi i j k / n), or backwards with its inverse. Neither divides by n.
HD void transform(Lines& lines, const Axis& axis, bool backwards) {
  if (backwards) Lines::exchange(lines.re, lines.im);
  std::uint32_t done = 1, left = axis.points;
  for (std::uint64_t radices = axis.radices; radices != 0; radices >>= 8) {
    const auto radix = static_cast<std::uint32_t>(radices & 0xFF);
    switch (radix) {
      case 2: left = stage<2>(lines, axis, done, left); break;
      case 3: left = stage<3>(lines, axis, done, left); break;
      case 4: left = stage<4>(lines, axis, done, left); break;
      case 5: left = stage<5>(lines, axis, done, left); break;
      case 7: left = stage<7>(lines, axis, done, left); break;
      default: left = slow_stage(lines, axis, done, radix);
    }
    done *= radix;
    Lines::exchange(lines.re, lines.spare_re), Lines::exchange(lines.im, lines.spare_im);
  }
  if (backwards) Lines::exchange(lines.re, lines.im);
}

}  // namespace perdure::engine::mesh
