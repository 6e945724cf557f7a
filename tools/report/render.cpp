#include "tools/report/render.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "tools/report/plot.hpp"

namespace perdure::engine {
namespace {

constexpr int shades = 32;
constexpr std::uint8_t outline_index = 1, outline_on_sphere_index = 2, first_shade_index = 3;
constexpr float far_away = -1e30F;
constexpr double layers_max = 400;     // spheres shrink if they would cover the picture more often than this
constexpr double radius_least = 0.75;  // in pixels: enough to cover the centre of one

Vec3d box_corner(const Box& box, int bits) {
  const Vector3<int> shares{bits & 1, bits >> 1 & 1, box.dimensions == 3 ? bits >> 2 : 0};
  Vec3d corner = box.origin + box.to_cartesian(shares.as<double>());
  if (box.dimensions == 2) corner.z = 0;
  return corner;
}

// A parallel projection into pixels: x to the right, y down, z towards the eye.
class Camera {
 public:
  Camera(const Box& box, double margin, int pixels) : origin_(box_corner(box, 0)) {
    if (box.dimensions == 3) {
      constexpr double turn = 0.45, tilt = 0.35;
      right_ = {std::cos(turn), std::sin(turn), 0};
      out_ = {std::sin(turn) * std::cos(tilt), -std::cos(turn) * std::cos(tilt), std::sin(tilt)};
      down_ = cross(right_, out_);
    }
    AxisRange x, y;
    for (int bits = 0; bits < 8; ++bits) {
      const Vec3d corner = (*this)(box_corner(box, bits));
      x.take(corner.x);
      y.take(corner.y);
    }
    constexpr int border = 3;
    const double extent = std::max(x.most - x.least, y.most - y.least);
    if (!std::isnormal(extent)) fail(Exit::bad_input, "the box has no finite size");
    margin = std::min(margin, extent / 4);
    scale = (pixels - 2 * border) / (extent + 2 * margin);
    shift_ = scale * Vec3d{margin - x.least, margin - y.least, 0} + Vec3d{border, border, 0};
    width = static_cast<int>(std::lround(scale * (x.most - x.least + 2 * margin))) + 2 * border;
    height = static_cast<int>(std::lround(scale * (y.most - y.least + 2 * margin))) + 2 * border;
  }

  Vec3d operator()(Vec3d position) const {
    const Vec3d d = position - origin_;
    return scale * Vec3d{dot(d, right_), dot(d, down_), dot(d, out_)} + shift_;
  }

  double scale = 1;
  int width = 0, height = 0;

 private:
  Vec3d origin_, shift_, right_{1, 0, 0}, down_{0, -1, 0}, out_{0, 0, 1};
};

// From nearly black through the colour itself to a highlight.
Colour shade_of(Colour colour, int shade) {
  const double light = 1.4 * shade / (shades - 1);
  Colour result = 0;
  for (const int shift : {0, 8, 16}) {
    const double full = colour >> shift & 255;
    const double channel =
        light <= 0.9 ? full * (0.2 + 0.8 * light / 0.9) : std::lerp(full, 255.0, 1.5 * (light - 0.9));
    result |= static_cast<Colour>(std::lround(channel)) << shift;
  }
  return result;
}

// Keeps what is nearest to the eye in each pixel.
class DepthCanvas {
 public:
  DepthCanvas(int width, int height)
      : width_(width),
        height_(height),
        depth_(static_cast<std::size_t>(width) * height, far_away),
        surface_(depth_.size()) {}

  void add_sphere(Vec3d centre, double radius, std::size_t colour) {
    const auto front = static_cast<float>(centre.z + radius);
    const auto [top, bottom] = covered(centre.y, radius, height_);
    for (int y = top; y < bottom; ++y) {
      const double dy = (y + 0.5 - centre.y) / radius, chord2 = std::max(1 - dy * dy, 0.0);
      const auto [left, right] = covered(centre.x, radius * std::sqrt(chord2), width_);
      for (int x = left; x < right; ++x) {
        if (depth_[place(x, y)] >= front) continue;
        const double dx = (x + 0.5 - centre.x) / radius, dz = std::sqrt(std::max(chord2 - dx * dx, 0.0));
        const auto depth = static_cast<float>(centre.z + radius * dz);
        if (depth_[place(x, y)] >= depth) continue;
        depth_[place(x, y)] = depth;
        surface_[place(x, y)] = {static_cast<std::uint8_t>(first_shade_index + colour * shades),
                                 static_cast<std::uint8_t>(255 * light_on({dx, dy, dz}))};
      }
    }
  }

  void add_edge(Vec3d from, Vec3d to, double half_width) {
    const int steps = 2 * (width_ + height_);
    for (int step = 0; step <= steps; ++step) {
      const Vec3d point = from + (static_cast<double>(step) / steps) * (to - from);
      const auto [top, bottom] = covered(point.y, half_width, height_);
      const auto [left, right] = covered(point.x, half_width, width_);
      for (int y = top; y < bottom; ++y) {
        for (int x = left; x < right; ++x) {
          const float depth = depth_[place(x, y)];
          if (depth < point.z)
            surface_[place(x, y)] = {depth == far_away ? outline_index : outline_on_sphere_index, 0};
        }
      }
    }
  }

  // What lies deeper than its surroundings within `reach` is darkened, which shows the relief.
  IndexedImage develop(double reach) const {
    IndexedImage image{width_, height_, {0xffffff, 0x59626f, 0xdfe3e8}};
    for (const Colour colour : distinct_colours) {
      for (int shade = 0; shade < shades; ++shade) image.palette.push_back(shade_of(colour, shade));
    }
    for (int y = 0; y < height_; ++y) {
      for (int x = 0; x < width_; ++x) {
        const auto [index, light] = surface_[place(x, y)];
        const double shade = light == 0 ? 0 : light / 255.0 * (shades - 1) * openness(x, y, reach);
        image.pixels.push_back(static_cast<std::uint8_t>(index + std::lround(shade)));
      }
    }
    return image;
  }

 private:
  struct Surface {
    std::uint8_t index = 0, light = 0;
  };

  // The pixels whose centres lie within `radius`.
  static std::pair<int, int> covered(double centre, double radius, int size) {
    const auto first_after = [size](double edge) {
      return static_cast<int>(std::clamp<double>(std::ceil(edge - 0.5), 0, size));
    };
    return {first_after(centre - radius), first_after(centre + radius)};
  }

  // From 0 to 1, with a lamp above and to the left of the eye.
  static double light_on(Vec3d normal) {
    const double facing = std::clamp(dot(normal, Vec3d{-0.36, -0.48, 0.8}), 0.0, 1.0);
    double gloss = facing;
    for (int squaring = 0; squaring < 4; ++squaring) gloss *= gloss;
    return 0.26 + 0.52 * facing + 0.22 * gloss;
  }

  double openness(int x, int y, double reach) const {
    static constexpr std::array<std::pair<double, double>, 8> around{
        {{1, 0}, {0.4, 0.4}, {0, 1}, {-0.4, 0.4}, {-1, 0}, {-0.4, -0.4}, {0, -1}, {0.4, -0.4}}};
    double hidden = 0;
    for (const auto& [dx, dy] : around) {
      const int other_x = std::clamp(x + static_cast<int>(reach * dx), 0, width_ - 1);
      const int other_y = std::clamp(y + static_cast<int>(reach * dy), 0, height_ - 1);
      hidden += std::clamp((depth_[place(other_x, other_y)] - depth_[place(x, y)]) / (3 * reach), 0.0, 1.0);
    }
    return 1 - 0.6 * hidden / around.size();
  }

  std::size_t place(int x, int y) const { return static_cast<std::size_t>(y) * width_ + x; }

  int width_, height_;
  std::vector<float> depth_;
  std::vector<Surface> surface_;
};

}  // namespace

IndexedImage render(const SystemView& system, std::span<const double> diameters, int pixels) {
  const auto radius_of = [&](std::size_t i) {
    const bool has_own = !system.diameters.empty() && system.diameters[i] > 0;
    return (has_own ? system.diameters[i] : diameters[system.types[i] % diameters.size()]) / 2;
  };
  double largest = 0, squares = 0;
  for (std::size_t i = 0; i < system.size(); ++i) {
    largest = std::max(largest, radius_of(i));
    squares += radius_of(i) * radius_of(i);
  }
  const Camera camera(system.box, largest, pixels);
  const double scale = std::min(camera.scale, pixels * std::sqrt(layers_max / (std::numbers::pi * squares)));
  const auto in_pixels = [&](double radius) {
    return std::fmin(std::fmax(scale * radius, radius_least), pixels);
  };

  DepthCanvas canvas(camera.width, camera.height);
  for (std::size_t i = 0; i < system.size(); ++i) {
    const Vec3d centre = camera(system.position(i));
    if (is_finite(centre))
      canvas.add_sphere(centre, in_pixels(radius_of(i)), system.types[i] % distinct_colours.size());
  }
  // Spheres reach out of the box, and would hide its near edges.
  const Vec3d nearer{0, 0, 2.5 * in_pixels(largest)};
  for (int corner = 0; corner < 8; ++corner) {
    for (const int axis : {1, 2, 4}) {
      if ((corner & axis) != 0) continue;
      canvas.add_edge(camera(box_corner(system.box, corner)) + nearer,
                      camera(box_corner(system.box, corner | axis)) + nearer, std::max(pixels / 650.0, 0.75));
    }
  }
  return canvas.develop(std::max(in_pixels(std::sqrt(squares / static_cast<double>(system.size()))), 2.0));
}

double typical_spacing(const SystemView& system) {
  const std::size_t count = system.size();
  const std::size_t samples = std::min(count, std::clamp<std::size_t>(20'000'000 / (count + 1), 9, 101));
  std::vector<Vec3d> probes;
  // The golden ratio keeps the sample out of step with a lattice.
  for (std::size_t i = 0; i < samples; ++i) {
    const double share = std::fmod(static_cast<double>(i + 1) * std::numbers::phi, 1.0);
    probes.push_back(system.position(static_cast<std::size_t>(share * static_cast<double>(count))));
  }
  const double if_even =
      std::pow(system.box.volume() / static_cast<double>(count), 1.0 / system.box.dimensions);
  std::vector<double> nearest2(samples, if_even * if_even);
  for (std::size_t i = 0; i < count; ++i) {
    const Vec3d position = system.position(i);
    for (std::size_t probe = 0; probe < samples; ++probe) {
      const double distance2 = dot(position - probes[probe], position - probes[probe]);
      if (distance2 > 0 && distance2 < nearest2[probe]) nearest2[probe] = distance2;
    }
  }
  std::ranges::sort(nearest2);
  return samples == 0 ? 1 : std::sqrt(nearest2[samples / 2]);
}

}  // namespace perdure::engine
