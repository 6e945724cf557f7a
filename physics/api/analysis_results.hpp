#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

#include "physics/api/analysis_members.hpp"
#include "runtime/state/snapshot.hpp"

// How an analysis kernel declares its results.
namespace perdure::analyses {

// Gives the mean of a column over all samples, by its name.
using Means = std::function<double(const std::string&)>;

}  // namespace perdure::analyses

namespace perdure::engine {

// What an analysis kernel's `results(auto& r)` is given. It keeps the addresses of the kernel's members.
class AnalysisResults {
 public:
  enum class Kind { series, histogram, correlation };
  // One of the analysis's files.
  struct Table {
    Kind kind;
    std::size_t index;  // among those of its kind
  };

  struct Array {
    std::string name;  // empty for scratch
    void* pointer;     // to the member's
    Scalar scalar;
    std::int64_t columns;
    AnalysisResults* results;
    std::optional<std::size_t> mean, histogram;  // a register, and a place among the distributions

    Array& with_mean() {
      mean = results->add_register(nullptr);
      results->add_column({name, *mean, true});
      return *this;
    }
    Array& with_histogram(double low, double high, std::int64_t bins) {
      histogram = results->add_distribution({name, nullptr, low, high, bins, false});
      return *this;
    }
    Array& with_counts(std::int64_t least, std::int64_t most) {
      histogram = results->add_distribution(Distribution::of_integers(name, nullptr, least, most));
      return *this;
    }
  };

  struct Column {
    std::string name;
    std::size_t source;  // a register
    bool is_mean;        // over the group's particles
  };

  struct Distribution {
    std::string name;
    Bins* member;  // null if it is a quantity's
    double low, high;
    std::int64_t bins;
    bool is_of_integers;

    static Distribution of_integers(std::string name, Bins* member, std::int64_t least, std::int64_t most) {
      return {std::move(name),  member, static_cast<double>(least) - 0.5, static_cast<double>(most) + 0.5,
              most - least + 1, true};
    }
  };

  struct Correlation {
    std::string name;
    std::optional<std::size_t> array;    // if it is of a quantity
    std::vector<std::uint32_t> sources;  // or else registers
    double factor = 1;
    std::string integral;
    std::function<double(const analyses::Means&)> integral_factor;
    bool is_of_fluctuations = false, has_default_lag = true;

    Correlation& times(double scale) {
      factor = scale;
      return *this;
    }
    Correlation& with_integral(std::string column, std::function<double(const analyses::Means&)> scale) {
      integral = std::move(column);
      integral_factor = std::move(scale);
      return *this;
    }
    Correlation& with_integral(std::string column, double scale = 1) {
      return with_integral(std::move(column), [scale](const analyses::Means&) { return scale; });
    }
    Correlation& of_fluctuations() {
      is_of_fluctuations = true;
      return *this;
    }
    Correlation& needs_max_lag() {
      has_default_lag = false;
      return *this;
    }
  };

  explicit AnalysisResults(std::int64_t particles) : particles(particles) {}
  AnalysisResults(const AnalysisResults&) = delete;

  template <class T>
  Array& quantity(const std::string& name, analyses::Quantity<T>& member) {
    static_assert(!std::is_unbounded_array_v<T>, "perdure: give a Quantity<T[]> its length in `results`");
    return named(array_of<T>(&declared(member).values_, 1), name);
  }
  template <class T>
  Array& quantity(const std::string& name, analyses::Quantity<T[]>& member, std::int64_t length) {
    member.length_ = length;
    return named(array_of<T>(&declared(member).values_, length), name);
  }

  // These have no name, and appear in no file.
  template <class T, class... Length>
  void scratch(analyses::Quantity<T>& member, Length... length) {
    quantity("", member, length...);
  }
  void scratch(GroupNumber& member) { register_of(member); }
  template <class Member, std::size_t count>
  void scratch(Member (&members)[count]) {
    for (Member& member : members) scratch(member);
  }

  // A member, or an array or struct of them, of which the hooks use only what is declared besides.
  template <class T>
  void optional(T& members) {
    for (Mark* mark : undeclared_in(&members, sizeof(T))) *mark = Mark::declared;
  }

  void column(const std::string& name, GroupNumber& member) {
    add_column({name, register_of(member), false});
  }
  void mean(const std::string& name, analyses::Total& member) {
    add_column({name, register_of(member), true});
  }

  void histogram(const std::string& name, analyses::Histogram& member, double low, double high,
                 std::int64_t bins) {
    add_distribution({name, &declared(member).bins_, low, high, bins, false});
  }
  void counts(const std::string& name, analyses::Histogram& member, std::int64_t least, std::int64_t most) {
    add_distribution(Distribution::of_integers(name, &declared(member).bins_, least, most));
  }

  template <class T>
  Correlation& correlation(const std::string& name, analyses::Quantity<T>& member) {
    static_assert(std::is_same_v<engine::vectors::Component<T>, Real> && !std::is_unbounded_array_v<T>,
                  "perdure: a correlation takes a Quantity of a Real, a Vec3 or a C array of them");
    return add_correlation({name, array_of<T>(&declared(member).values_, 1)});
  }
  Correlation& correlation(const std::string& name, GroupNumber& member) {
    return add_correlation({name, {}, {register_of(member)}});
  }
  template <class Member, std::size_t count>
  Correlation& correlation(const std::string& name, Member (&members)[count]) {
    Correlation& added = add_correlation({name});
    for (Member& member : members) added.sources.push_back(register_of(member));
    return added;
  }

  static std::vector<Mark*> undeclared_in(void* members, std::size_t bytes);

  const std::int64_t particles;  // of the group

  std::vector<Table> tables;  // in the order in which they were declared
  std::deque<Array> arrays;
  std::vector<Register**> registers;  // the members' pointers; null for the mean of a quantity
  std::vector<Column> columns;
  std::vector<Distribution> distributions;
  std::deque<Correlation> correlations;

 private:
  template <class Member>
  static Member& declared(Member& member) {
    member.mark_ = Mark::declared;
    return member;
  }

  template <class T>
  std::size_t array_of(void* pointer, std::int64_t length) {
    using Number = engine::vectors::Component<T>;
    static_assert(
        std::is_signed_v<Number> && (sizeof(Number) == 4 || sizeof(Number) == 8),
        "perdure: a Quantity holds a Real, double, int, int64_t, Vec3 or Vec3d, or a C array of one");
    constexpr std::int64_t bytes = sizeof(T), width = sizeof(Number);
    return add_array({"", pointer, scalar_of<Number>(), length * bytes / width, this});
  }

  // A member that is declared again keeps its place.
  std::size_t add_array(Array array);
  std::uint32_t add_register(Register** pointer);
  std::uint32_t register_of(GroupNumber& member) { return add_register(&declared(member).register_); }

  Array& named(std::size_t array, const std::string& name);
  void add_column(Column column);
  std::size_t add_distribution(Distribution distribution);
  Correlation& add_correlation(Correlation correlation);
};

}  // namespace perdure::engine
