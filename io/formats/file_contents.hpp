#pragma once

// What every reader of a system file returns, and every writer takes.

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "io/formats/lammps_coeffs.hpp"
#include "physics/system/configuration.hpp"
#include "runtime/os/failure.hpp"
#include "runtime/state/snapshot.hpp"

namespace perdure::engine {

// The fields in which an error matters only if the run uses the field.
enum class OptionalField { masses, velocities, diameters, orientations, charges };

// What an analysis or a kernel gave for each particle of a frame, in the run's units.
struct FrameQuantity {
  std::string name;
  Scalar scalar;  // in the file
  std::size_t columns;
  std::vector<double> values;

  bool is_real() const { return scalar == Scalar::f32 || scalar == Scalar::f64; }
};

// A system at one step, with everything else that its file says. A mass that the file does not give is 0.
struct FileContents {
  Configuration system;
  std::int64_t step = 0;
  double time = 0;
  std::vector<Vec3> forces;
  std::vector<FrameQuantity> quantities;
  lammps::Coeffs coeffs;

  std::string units;                // "reduced", or a name of LAMMPS's; empty if the file does not say
  std::optional<double> time_unit;  // of the velocities, in picoseconds, where `units` does not decide it
  bool is_time_unit_unknown = false;
  std::vector<Vec3> ase_velocities;  // from momenta, in ASE's units

  bool states_dimensions = false, states_origin = true;
  bool is_rotated = false;
  bool lacks_images = false;    // a run's frame, whose positions are wrapped
  bool names_elements = false;  // the format takes type names for elements

  // The error message of each field that cannot be used. An invalid mass or diameter is left at 0.
  std::map<OptionalField, std::string> flaws;
  std::vector<std::string> unsupported;  // physics that the engine lacks, by its names in `ignore`
  std::vector<std::string> ignored;      // parts of the file that do not affect a run

  // Runs `read`, and keeps a field's first input error in `flaws` instead of throwing it.
  template <class Read>
  void try_reading(OptionalField field, Read read) {
    try {
      read();
    } catch (const Failure& failure) {
      if (failure.code() != Exit::bad_input) throw;
      flaws.emplace(field, failure.what());
    }
  }
};

}  // namespace perdure::engine
