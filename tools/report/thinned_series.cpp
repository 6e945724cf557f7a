#include "tools/report/thinned_series.hpp"

#include <algorithm>
#include <cmath>

namespace perdure::engine {

void ThinnedSeries::Bucket::merge(const Bucket& later) {
  if (!gap) gap = later.gap;
  if (!non_finite) non_finite = later.non_finite;
  if (later.values == 0) return;
  if (values == 0 || later.least.y < least.y) least = later.least;
  if (values == 0 || later.most.y > most.y) most = later.most;
  values += later.values;
  const double weight = static_cast<double>(later.values) / static_cast<double>(values);
  const auto mix = [weight](double earlier, double next) { return (1 - weight) * earlier + weight * next; };
  mean = {mix(mean.x, later.mean.x), mix(mean.y, later.mean.y), mix(mean.error, later.mean.error)};
}

void ThinnedSeries::add(double x, std::optional<double> y, double error) {
  Bucket row;
  if (y && std::isfinite(*y)) {
    row.least = row.most = {x, *y};
    row.mean = {x, *y, error};
    row.values = 1;

    range_.take(*y);
  } else {
    row.gap = x;
    if (y) row.non_finite = x;
    non_finite_ += y ? 1 : 0;
  }
  span_.take(x);
  last_ = y.value_or(last_);
  if (rows_++ % rows_per_bucket_ != 0) return buckets_.back().merge(row);
  if (buckets_.size() == buckets_max_) {
    for (std::size_t i = 0; i < buckets_max_ / 2; ++i) {
      buckets_[i] = buckets_[2 * i];
      buckets_[i].merge(buckets_[2 * i + 1]);
    }
    buckets_.resize(buckets_max_ / 2);
    rows_per_bucket_ *= 2;
  }
  buckets_.push_back(row);
}

void ThinnedSeries::add_to(Plot& plot, const std::string& name, Pen pen) const {
  Curve means{name, {}, pen}, extremes{"", {{span_.least, NAN}}, pen, Curve::Style::extremes};
  for (const Bucket& bucket : buckets_) {
    if (bucket.values > 0) {
      means.points.push_back(bucket.mean);
      extremes.points.insert(extremes.points.end(), {bucket.least, bucket.most});
    }
    if (bucket.gap) {
      for (Curve* curve : {&means, &extremes}) curve->points.push_back({*bucket.gap, NAN});
    }
    if (bucket.non_finite) plot.non_finite.push_back(*bucket.non_finite);
  }
  extremes.points.push_back({span_.most, NAN});  // with the first, it makes the axis span every row
  if (rows_per_bucket_ == 1) return plot.curves.push_back(std::move(means));
  for (Curve* curve : {&extremes, &means}) {
    std::ranges::stable_sort(curve->points, {}, &PlotPoint::x);
    plot.curves.push_back(std::move(*curve));
  }
}

}  // namespace perdure::engine
