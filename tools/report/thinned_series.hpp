#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "tools/report/plot.hpp"

namespace perdure::engine {

// A column of any length in bounded memory. Rows fall into buckets, which merge in pairs when there are too
// many; each keeps its least and its greatest value, so no spike is lost.
class ThinnedSeries {
 public:
  explicit ThinnedSeries(std::size_t buckets_max) : buckets_max_(buckets_max + buckets_max % 2) {}

  // Nothing for an empty cell. That, nan and inf all leave a gap.
  void add(double x, std::optional<double> y, double error = 0);

  // Adds a line; once thinned, a line of the buckets' means over a faint one through their extremes.
  void add_to(Plot& plot, const std::string& name, Pen pen) const;

  const AxisRange& range() const { return range_; }

  double last() const { return last_; }
  std::int64_t non_finite() const { return non_finite_; }  // how many were nan or inf
  bool has_values() const { return !range_.empty() || non_finite_ > 0; }
  bool is_constant() const { return range_.least == range_.most && non_finite_ == 0; }
  std::int64_t rows_per_bucket() const { return rows_per_bucket_; }

 private:
  struct Bucket {
    PlotPoint least, most, mean;
    std::int64_t values = 0;
    std::optional<double> gap, non_finite;  // the x of the first

    void merge(const Bucket& later);
  };

  std::size_t buckets_max_;
  std::vector<Bucket> buckets_;
  std::int64_t rows_ = 0, rows_per_bucket_ = 1, non_finite_ = 0;
  AxisRange range_, span_;
  double last_ = 0;
};

}  // namespace perdure::engine
