#pragma once

// The energy of a custom Force, as a formula with the names that a force's table can hold.

#include "io/openmm/import.hpp"
#include "physics/forces/tabulated/formula.hpp"

namespace perdure::engine::openmm {

class Expression {
 public:
  // `list` names the Force's list of parameters for each term or particle. `variables` maps OpenMM's names to
  // those of the formula. In a pair force, each parameter comes twice: for particles 1 and 2.
  Expression(const Import& import, const Element& force, std::string_view list,
             const std::map<std::string, std::string>& variables, bool is_for_pairs = false);

  // These, and those that hold the parameters.
  Names attributes(Names members) const;
  // The parameters of a row that the formula uses.
  Values values_of(const Element& row) const;
  // The table of a term's values, or of those of a pair's first particle followed by its second's.
  Draft params_of(const Values& values) const;
  // The force's table, with the formula, its global parameters and its look-up tables.
  Draft completed(Draft table) const;
  // For these values, as in params_of. The global parameters are variables after the others.
  formula::Formula parse(const Values& values) const;
  // The values of all those variables, given the first ones.
  Values variables_at(Values place) const;

  // The formula for several rows on one particle, and the table of their values.
  std::string sum_of(std::size_t rows) const;
  Draft params_of_sum(const std::vector<Values>& rows) const;

 private:
  std::string name_in_row(std::string_view name, std::size_t row) const;
  void read_tables();
  void add_computed_values(const Names& parameters);
  void find_used(const Names& parameters, const Names& suffixes);

  Element force_;
  std::string text_;
  Names variables_, attributes_, used_attributes_;
  Names own_names_;  // of the values in params_of; empty for one that the formula does not use
  std::map<std::string, double> globals_;
  std::map<std::string, std::string> new_names_;
  Draft tables_;
  Setting finished_tables_;
};

}  // namespace perdure::engine::openmm
