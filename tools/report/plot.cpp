#include "tools/report/plot.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <span>

#include "tools/report/labels.hpp"
#include "tools/report/page.hpp"

namespace perdure::engine {
namespace {

using Style = Curve::Style;

constexpr int plot_height = 180;
constexpr int canvas_size = 2000;  // curves are drawn on a square of whole numbers, which is then stretched

bool has_dots(const Curve& curve) { return curve.style == Style::dots || curve.style == Style::joined_dots; }

bool can_draw(const Plot& plot, const PlotPoint& point) {
  const auto fits = [](Axis::Kind kind, double value) {
    return std::isfinite(value) && (kind != Axis::Kind::logarithmic || value > 0);
  };
  return fits(plot.x_kind, point.x) && fits(plot.y_kind, point.y);
}

double error_of(const PlotPoint& point) { return std::isfinite(point.error) ? std::abs(point.error) : 0; }

Axis abscissa_of(const Plot& plot) {
  if (!plot.x_names.empty()) return Axis(plot.x_names);
  AxisRange range;
  for (const Curve& curve : plot.curves) {
    for (const PlotPoint& point : curve.points) {
      if (can_draw(plot, {point.x, 1})) range.take(point.x);
    }
  }
  if (plot.x_kind == Axis::Kind::linear && range.least < range.most / 30)
    range.take(std::min(range.least, 0.0));
  return {plot.x_kind, range, std::ranges::any_of(plot.curves, has_dots) ? 0.05 : 0, true};
}

Axis ordinate_of(const Plot& plot) {
  AxisRange range;
  for (const Curve& curve : plot.curves) {
    for (const PlotPoint& point : curve.points) {
      if (!can_draw(plot, point)) continue;
      for (const double y : {point.y, point.y - error_of(point), point.y + error_of(point)}) {
        if (can_draw(plot, {point.x, y})) range.take(y);
      }
    }
  }
  return {plot.y_kind, range, 0.05, false};
}

Html stroke_of(const Pen& pen, double width) {
  static constexpr std::array<const char*, Pen::dash_patterns> patterns{"none", "6 4", "1 4", "8 4 1 4"};
  return Html(R"(stroke="#{:06x}" stroke-width="{}" stroke-dasharray="{}")", pen.colour, width,
              patterns.at(pen.dashes % patterns.size()));
}

class PlotPainter {
 public:
  explicit PlotPainter(const Plot& plot) : plot_(plot), x_(abscissa_of(plot)), y_(ordinate_of(plot)) {}

  Html frame() const {
    Html all;
    std::size_t letters = 4;
    for (const Tick& tick : y_.ticks()) {
      if (tick.label.empty()) continue;
      letters = std::max(letters, letters_in(tick.label));
      all.add(R"(<line class="grid" x2="100%" y1="{0:.2f}%" y2="{0:.2f}%"/>)"
              R"(<text class="y" x="-6" y="{0:.2f}%" dy="4">{1}</text>)",
              100 - 100 * y_.share(tick.value), tick.label);
    }
    all += draw_abscissa(x_, plot_.x_label);
    all += intervals();
    all.add(R"(<svg class="curves" viewBox="0 0 {0} {0}" preserveAspectRatio="none">)", canvas_size);
    for (const bool is_faint : {true, false}) {
      for (const Curve& curve : plot_.curves) {
        if (is_faint == (curve.style == Style::extremes)) all += paths_of(curve);
      }
    }
    all.add("</svg>");
    std::set<long> non_finite;
    for (const double x : plot_.non_finite) non_finite.insert(std::lround(200 * x_.share(x)));
    for (const long x : non_finite)
      all.add(R"(<text class="flaw" x="{}%" y="100%" dy="-2">×</text>)", 0.5 * static_cast<double>(x));
    return draw_frame(all, plot_height, letters);
  }

 private:
  Html at(double x, double y) const {
    return Html("{},{} ", std::lround(canvas_size * x_.share(x)),
                std::lround(canvas_size * (1 - y_.share(y))));
  }

  Html paths_of(const Curve& curve) const {
    Html line, errors, dots;
    const auto drawable = [&](const PlotPoint& point) { return can_draw(plot_, point); };
    for (auto end = curve.points.begin(); end != curve.points.end();) {
      const auto begin = std::find_if(end, curve.points.end(), drawable);
      end = std::find_if_not(begin, curve.points.end(), drawable);
      const std::span<const PlotPoint> unbroken(begin, end);
      if (unbroken.empty()) break;
      line.add("M");
      for (const PlotPoint& point : unbroken) {
        line += at(point.x, point.y);
        if (has_dots(curve) || (unbroken.size() == 1 && curve.style == Style::line))
          dots.add("M{}h0", at(point.x, point.y));
      }
      if (unbroken.size() == 1) line.add("h0");
      errors += has_dots(curve) ? error_bars(unbroken) : error_band(unbroken);
    }
    const Pen solid{curve.pen.colour};
    Html paths;
    if (!errors.empty()) {
      paths += has_dots(curve) ? Html(R"(<path class="bars" {} d="{}"/>)", stroke_of(solid, 1.5), errors)
                               : Html(R"(<path class="band" style="fill:#{:06x}" opacity=".25" d="{}"/>)",
                                      solid.colour, errors);
    }
    if (curve.style == Style::extremes) {
      paths.add(R"(<path class="extremes" {} opacity=".5" d="{}"/>)", stroke_of(solid, 1.5), line);
    } else if (curve.style != Style::dots) {
      paths.add(R"(<path class="line" {} d="{}"/>)", stroke_of(curve.pen, 1.4), line);
    }
    if (!dots.empty())
      paths.add(R"(<path class="dots" {} d="{}"/>)",
                stroke_of(solid, has_dots(curve) && curve.points.size() < 60 ? 5.5 : 3.5), dots);
    return paths;
  }

  Html error_bars(std::span<const PlotPoint> points) const {
    Html bars;
    for (const PlotPoint& point : points) {
      const double error = error_of(point);
      if (error > 0) bars.add("M{}{}", at(point.x, point.y - error), at(point.x, point.y + error));
    }
    return bars;
  }

  Html error_band(std::span<const PlotPoint> points) const {
    if (std::ranges::all_of(points, [](const PlotPoint& point) { return error_of(point) == 0; })) return {};
    Html band("M");
    for (const PlotPoint& point : points) band += at(point.x, point.y + error_of(point));
    for (auto point = points.rbegin(); point != points.rend(); ++point)
      band += at(point->x, point->y - error_of(*point));
    return band.add("z");
  }

  // Every other one is shaded. A name is cut to its room on a narrow screen, and whole in the tooltip.
  Html intervals() const {
    constexpr double letters_across = 42;
    Html all;
    bool is_shaded = false;
    for (const PlotInterval& interval : plot_.intervals) {
      const double from = 100 * std::max(x_.share(interval.from), 0.0),
                   to = 100 * std::min(x_.share(interval.to), 1.0);
      if (to - from < 0.2) continue;
      all.add(
          R"(<rect class="shade" x="{:.2f}%" width="{:.2f}%" height="100%" fill-opacity="{}"><title>{}</title></rect>)",
          from, to - from, is_shaded ? 1 : 0, interval.name);
      is_shaded = !is_shaded;
      if (from > 0) all.add(R"(<line class="divide" x1="{0:.2f}%" x2="{0:.2f}%" y1="-14" y2="100%"/>)", from);
      const auto room = static_cast<std::size_t>((to - from) / 100 * letters_across);
      if (room < std::min<std::size_t>(letters_in(interval.name), 3)) continue;
      all.add(R"(<text class="stage" x="{:.2f}%" y="-5">{}</text>)", (from + to) / 2,
              name_text(interval.name, room));
    }
    return all;
  }

  const Plot& plot_;
  Axis x_, y_;
};

Html legend_of(const Plot& plot) {
  Html entries;
  for (const Curve& curve : plot.curves) {
    if (!curve.name.empty()) entries += legend_entry(curve.pen, curve.name);
  }
  return entries.empty() ? entries : Html(R"(<div class="legend">{}</div>)", entries);
}

}  // namespace

Pen Pen::distinct(std::size_t index) {
  return {distinct_colours[index % distinct_colours.size()], index / distinct_colours.size()};
}

Pen Pen::in_order(std::size_t index, std::size_t count) {
  // Each is lighter than the one before, so the order shows without the hue.
  static constexpr std::array<Colour, 5> stops{0x1b1464, 0x5b3fb0, 0xb8478f, 0xe8743b, 0xe9b620};
  const double place =
      count < 2 ? 0 : static_cast<double>(index * (stops.size() - 1)) / static_cast<double>(count - 1);
  const std::size_t below = std::min(static_cast<std::size_t>(place), stops.size() - 2);
  Colour colour = 0;
  for (const int shift : {0, 8, 16}) {
    const double channel = std::lerp(stops[below] >> shift & 255, stops[below + 1] >> shift & 255,
                                     place - static_cast<double>(below));
    colour |= static_cast<Colour>(std::lround(channel)) << shift;
  }
  return {colour};
}

Html draw(const Plot& plot) {
  return Html("<figure class=\"plot\"><figcaption>{}{}</figcaption>{}{}{}</figure>\n", plot.title,
              plot.unit.empty() ? Html() : Html(" <span>({})</span>", plot.unit), PlotPainter(plot).frame(),
              legend_of(plot), remark(plot.remark));
}

Html draw_frame(const Html& contents, int height, std::size_t letters_at_left) {
  return Html(R"(<div class="frame" style="padding-left:{}px"><svg height="{}" role="img">{})"
              R"(<rect class="border" width="100%" height="100%"/></svg></div>)",
              8 + 7.5 * static_cast<double>(letters_at_left), height, contents);
}

Html draw_abscissa(const Axis& axis, std::string_view label) {
  Html all;
  for (const Tick& tick : axis.ticks()) {
    const double x = 100 * axis.share(tick.value);
    all.add(R"(<line class="grid" x1="{0:.2f}%" x2="{0:.2f}%" y1="{1}%" y2="100%"/>)", x,
            tick.label.empty() ? 97 : 0);
    if (!tick.label.empty())
      all.add(R"(<text class="x" x="{:.2f}%" y="100%" dy="15">{}</text>)", x, tick.label);
  }
  return all.add(R"(<text class="x" x="50%" y="100%" dy="32">{}</text>)", label);
}

Html legend_entry(const Pen& pen, std::string_view name) {
  return legend_entry(Html(R"(<path d="M0 6h22" {}/>)", stroke_of(pen, 2.5)), name);
}

Html legend_entry(const Html& swatch, std::string_view name) {
  return Html("<span><svg>{}</svg>{}</span>", swatch, name);
}

}  // namespace perdure::engine
