#pragma once

// The [system] table of a config.

#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "io/config/file_format.hpp"
#include "physics/builders/builders.hpp"
#include "runtime/settings/default_keys.hpp"

namespace perdure::engine {

struct TypeSpec {
  std::string name;
  Setting settings;
  double fraction = 1;
  std::optional<Real> mass, charge, diameter;
};

struct FileSpec {
  Setting file;
  std::optional<FileFormat> format;
  std::string atom_style;
  std::int64_t frame = -1;
  std::optional<int> dimensions;
  std::optional<Box> box;
  std::optional<double> time_unit;  // of velocity_unit, in picoseconds
};

// The [system] table, checked as far as it can be without opening a file.
struct SystemSpec {
  std::variant<Crystal, RandomParticles, Chains, FileSpec> source;
  std::vector<TypeSpec> types;          // sorted by name
  std::vector<std::uint32_t> sequence;  // of types along a chain; empty for a mixture of whole chains
  std::optional<double> temperature;
  std::optional<Real> default_mass;
  std::vector<std::string> ignored;  // the names in `ignore`
  DefaultKeys defaults;

  bool ignores(std::string_view part) const;
};

SystemSpec read_system_spec(const Setting& system);

// These read arrays with a value for each axis. A file may decide the number of axes.
Vector3<std::int32_t> read_periodic(const Setting& periodic, int dimensions);
Vector3<std::int32_t> read_counts(const Setting& counts, int dimensions);

}  // namespace perdure::engine
