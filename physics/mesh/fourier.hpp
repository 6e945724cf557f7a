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
  static constexpr std::uint32_t cpu_count_log2 = 4, gpu_threads = 256;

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

  // Each calls body(point, line) for all of them, and waits. In the first, the lines go side by side.
  template <bool is_independent = false, class Body>
  HD void across(std::uint32_t points, const Body& body) const {
#ifdef __CUDA_ARCH__
#pragma unroll(is_independent ? 1 : 4)
    for (std::uint32_t i = threadIdx.x; i < points << count_log2; i += gpu_threads)
      body(i >> count_log2, i & ((1U << count_log2) - 1));
    __syncthreads();
#else
    for (std::uint32_t point = 0; point < points; ++point) {
      if constexpr (is_independent) {
#pragma omp simd
        for (Index line = 0; line < 1U << cpu_count_log2; ++line) body(point, line);
      } else {
        for (Index line = 0; line < 1U << cpu_count_log2; ++line) body(point, line);
      }
    }
#endif
  }
  template <class Body>
  HD void along(std::uint32_t points, const Body& body) const {
#ifdef __CUDA_ARCH__
#pragma unroll 4
    for (std::uint32_t i = threadIdx.x; i < points << count_log2; i += gpu_threads)
      body(i % points, i / points);
    __syncthreads();
#else
    for (std::uint32_t line = 0; line < 1U << cpu_count_log2; ++line) {
      for (std::uint32_t point = 0; point < points; ++point) body(point, line);
    }
#endif
  }

  HD static void exchange(Real*& a, Real*& b) {
    Real* const first = a;
    a = b, b = first;
  }
};

// One stage, which joins `radix` transforms of the length `done` into one.
template <int radix>
struct Butterflies {
  const Lines lines;
  const Complex* const roots;
  const std::uint32_t done, stride, root_step;

  HD Butterflies(const Lines& lines, const Axis& axis, std::uint32_t done)
      : lines(lines), roots(axis.roots), done(done), stride(axis.points / radix), root_step(stride / done) {}

  HD void operator()(std::uint32_t first, Lines::Index line) const {
    const std::uint32_t within = first % done, to = (first - within) * radix + within;
    Complex v[radix];
    v[0] = lines.at(first, line);
    PERDURE_UNROLL
    for (int k = 1; k < radix; ++k) {
      const Complex& root = roots[k * within * root_step];
      v[k] = lines.at(first + k * stride, line) * Complex{root.re, root.im};
    }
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
          const Complex& root = roots[(turn <= radix / 2 ? turn : radix - turn) * stride];
          const Real sine = turn <= radix / 2 ? -root.im : root.im;
          const Complex sum = v[k] + v[radix - k], difference = v[k] - v[radix - k];
          cosines = {math::fma(root.re, sum.re, cosines.re), math::fma(root.re, sum.im, cosines.im)};
          sines = {math::fma(sine, difference.re, sines.re), math::fma(sine, difference.im, sines.im)};
        }
        put(out, cosines + times_minus_i(sines)), put(radix - out, cosines - times_minus_i(sines));
      }
    }
  }

  HD void run() const { lines.across<true>(stride, *this); }
};

// The same for any radix, by the definition. Only a grid that a user gives can need it.
HD void slow_stage(const Lines& lines, const Axis& axis, std::uint32_t done, std::uint32_t radix) {
  const std::uint32_t stride = axis.points / radix, length = done * radix;
  lines.across(axis.points, [&](std::uint32_t to, Lines::Index line) {
    const std::uint32_t first = to / length * done + to % done;
    Complex sum{0, 0};
    for (std::uint32_t k = 0; k < radix; ++k)
      sum = sum + lines.at(first + k * stride, line) * axis.roots[k * to % length * (stride / done)];
    lines.set_spare(to, line, sum);
  });
}

// With exp(-2 pi i j k / n), or backwards with its inverse. Neither divides by n.
HD void transform(Lines& lines, const Axis& axis, bool backwards) {
  if (backwards) Lines::exchange(lines.re, lines.im);
  std::uint32_t done = 1;
  for (std::uint64_t left = axis.radices; left != 0; left >>= 8) {
    const auto radix = static_cast<std::uint32_t>(left & 0xFF);
    switch (radix) {
      case 2: Butterflies<2>(lines, axis, done).run(); break;
      case 3: Butterflies<3>(lines, axis, done).run(); break;
      case 4: Butterflies<4>(lines, axis, done).run(); break;
      case 5: Butterflies<5>(lines, axis, done).run(); break;
      case 7: Butterflies<7>(lines, axis, done).run(); break;
      default: slow_stage(lines, axis, done, radix);
    }
    done *= radix;
    Lines::exchange(lines.re, lines.spare_re), Lines::exchange(lines.im, lines.spare_im);
  }
  if (backwards) Lines::exchange(lines.re, lines.im);
}

}  // namespace perdure::engine::mesh
