#pragma once

// The rows of a Coeffs section that one force takes, checked against its style.

#include <span>

#include "io/formats/lammps_coeffs.hpp"
#include "io/input/coeffs_styles.hpp"
#include "physics/system/configuration.hpp"
#include "physics/system/model.hpp"

namespace perdure::engine::lammps {

// What the forces with `coeffs` need to know of a system.
struct CoeffsSource {
  const Coeffs& coeffs;
  const std::vector<std::string>& type_names;
  std::span<const std::uint32_t> types;
  std::span<const Real> charges;
  const Topology& topology;
  std::string file;  // for the rows that have a line
};

struct TakenRow {
  std::uint32_t first, second;
  std::vector<double> values;
};

struct TakenCoeffs {
  const ForceSpec* force;
  const Style* style;
  std::string title;
  const std::vector<std::string>* type_names;  // of its family
  std::vector<TakenRow> rows;                  // in order of type
};

bool has_coeffs(const ForceSpec& force);

// For each force of the model that has `coeffs`.
std::vector<TakenCoeffs> take_coeffs(const Model& model, const CoeffsSource& source);

}  // namespace perdure::engine::lammps
