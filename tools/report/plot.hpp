#pragma once

// Draws line plots as SVG.

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "tools/report/axis.hpp"
#include "tools/report/html.hpp"

namespace perdure::engine {

using Colour = std::uint32_t;  // 0xRRGGBB

// Okabe and Ito's, which stay apart with every common kind of colour blindness.
inline constexpr std::array<Colour, 7> distinct_colours{0x0072b2, 0xe69f00, 0x009e73, 0xcc79a7,
                                                        0xd55e00, 0x56b4e9, 0x444444};

struct Pen {
  static constexpr std::size_t dash_patterns = 4;

  Colour colour = distinct_colours[0];
  std::size_t dashes = 0;

  static Pen distinct(std::size_t index);                     // when the colours run out, dashes begin
  static Pen in_order(std::size_t index, std::size_t count);  // from dark to light
};

struct PlotPoint {
  double x = 0, y = 0;  // a y that is not finite makes a gap
  double error = 0;
};

struct Curve {
  enum class Style {
    line,      // with a band for errors
    extremes,  // faint, behind a line of means
    dots,      // with bars for errors
    joined_dots,
  };

  std::string name;  // for the legend; may be empty
  std::vector<PlotPoint> points;
  Pen pen;
  Style style = Style::line;
};

// A named interval of the x axis, such as a stage.
struct PlotInterval {
  std::string name;
  double from = 0, to = 0;
};

struct Plot {
  std::string title, unit, x_label;
  Axis::Kind x_kind = Axis::Kind::linear, y_kind = Axis::Kind::linear;
  std::vector<std::string> x_names;  // if any, they stand at 0, 1, 2...
  std::vector<Curve> curves;
  std::vector<PlotInterval> intervals;
  std::vector<double> non_finite;  // where values were nan or inf
  std::string remark;
};

Html draw(const Plot& plot);

// Parts for other drawings. They place things by per cent, so that text keeps its size on any screen.
Html draw_frame(const Html& contents, int height, std::size_t letters_at_left);
Html draw_abscissa(const Axis& axis, std::string_view label);
Html legend_entry(const Pen& pen, std::string_view name);
Html legend_entry(const Html& swatch, std::string_view name);  // the swatch is 22 by 12

}  // namespace perdure::engine
