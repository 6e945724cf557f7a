#include "io/openmm/expression.hpp"

#include <algorithm>

#include "physics/forces/tabulated/formula_text.hpp"
#include "runtime/os/failure.hpp"
#include "runtime/os/quote.hpp"

namespace perdure::engine::openmm {
namespace {

// What a force's table, or a formula, means something else by.
const Names reserved{"kind",
                     "name",
                     "on",
                     "active",
                     "energy",
                     "tables",
                     "params",
                     "types",
                     "terms",
                     "particles",
                     "group",
                     "id",
                     "ids",
                     "cutoff",
                     "shift",
                     "mixing",
                     "tail_correction",
                     "bonded_weights",
                     "switch",
                     "switch_from",
                     "r_min",
                     "tolerance",
                     "allow_periodic",
                     "allow_jumps",
                     "unwrapped",
                     "coeffs",
                     "file",
                     "from",
                     "t",
                     "phi"};

// The first index runs fastest in the file, and is the outermost here.
Draft nested(const Values& values, std::span<const std::size_t> sizes, std::size_t first = 0,
             std::size_t stride = 1) {
  if (sizes.empty()) return values[first];
  Draft list = Draft::list({});
  for (std::size_t index = 0; index < sizes[0]; ++index)
    list.children.push_back(nested(values, sizes.subspan(1), first + index * stride, stride * sizes[0]));
  return list;
}

Draft read_table(const Element& function) {
  const Names classes{"Discrete1DFunction", "Discrete2DFunction", "Discrete3DFunction"};
  const std::string_view type = function.find("type").value_or("Continuous1DFunction");
  const auto dimensions = std::ranges::find(classes, type) - classes.begin() + 1;
  if (dimensions > 3) function.refuse(fmt::format("the class {} is not supported", printable(type)));
  function.allow_only({"name", "type", "version", "xsize", "ysize", "zsize"}, {"Values"});
  Values values;
  for (const Element& row : function.rows("Values", "Value", {"v"})) values.push_back(row.real("v"));
  if (dimensions == 1) return list_of(values);
  std::vector<std::size_t> sizes;
  std::size_t count = 1;
  for (int axis = 0; axis < dimensions; ++axis)
    count *= sizes.emplace_back(function.integer("xyz"[axis] + std::string("size"), 1, 1 << 20));
  if (count != values.size())
    function.refuse(fmt::format("the table needs {} values, and has {}", count, values.size()));
  return nested(values, sizes);
}

}  // namespace

Expression::Expression(const Import& import, const Element& force, std::string_view list,
                       const std::map<std::string, std::string>& variables, bool is_for_pairs)
    : force_(force), text_(force.text("energy")) {
  Names parameters;
  for (const Element& row : force.rows(list, "Parameter", {"name"})) {
    if (parameters.size() == formula::length_max) row.refuse("there are too many parameters");
    parameters.emplace_back(row.text("name"));
    attributes_.push_back(fmt::format("param{}", parameters.size()));
  }
  if (is_for_pairs) add_computed_values(parameters);
  if (text_.size() > formula::length_max)
    force.refuse(fmt::format("its energy has more than {} characters", formula::length_max));
  for (const std::string& name : reserved) {
    std::string free = name + "_";
    while (formula::mentions(text_, free)) free += "_";
    new_names_[name] = free;
  }
  for (const auto& [theirs, ours] : variables) variables_.push_back(new_names_[theirs] = ours);
  text_ = formula::renamed(text_, new_names_);
  for (const auto& [name, value] : import.globals(force))
    globals_[formula::renamed(name, new_names_)] = value;
  read_tables();
  find_used(parameters, is_for_pairs ? Names{"1", "2"} : Names{""});
}

void Expression::read_tables() {
  const auto list = force_.child("Functions");
  for (const Element& function : list ? list->children() : std::vector<Element>()) {
    const std::string name(function.text("name"));
    if (formula::mentions(text_, name)) tables_.set(name, read_table(function));
  }
  finished_tables_ = tables_.finish();
}

// Each becomes a definition for either particle, whose own definitions get that particle's number.
void Expression::add_computed_values(const Names& parameters) {
  for (const Element& row : force_.rows("ComputedValues", "Value", {"name", "expression"})) {
    const std::string_view name = row.text("name"), text = row.text("expression");
    for (const std::string number : {"1", "2"}) {
      std::map<std::string, std::string> names;
      for (const std::string& parameter : parameters) names[parameter] = parameter + number;
      for (const formula::Definition& inner : formula::definitions_in(text))
        names[std::string(inner.name)] = fmt::format("{}{}_{}", name, number, inner.name);
      if (text_.size() <= formula::length_max)
        text_ += fmt::format("; {}{} = {}", name, number, formula::renamed(text, names));
    }
  }
}

void Expression::find_used(const Names& parameters, const Names& suffixes) {
  Names all;
  for (const std::string& suffix : suffixes) {
    for (const std::string& name : parameters) all.push_back(formula::renamed(name + suffix, new_names_));
  }
  // Which names a formula uses does not depend on their values, so the first row's serve.
  std::map<std::string, double> sample = globals_;
  const auto list = force_.child("Particles");
  const std::vector<Element> rows = list ? list->children() : std::vector<Element>();
  for (std::size_t k = 0; k < all.size(); ++k)
    sample[all[k]] = rows.empty() ? 0 : rows[0].real(attributes_[k % parameters.size()]);
  Names used;
  try {
    used = formula::parse(text_, variables_, sample, finished_tables_).parameters_used;
  } catch (const Failure& failure) {
    force_.refuse(fmt::format("energy: {}", failure.what()));
  }
  const auto is_used = [&](const std::string& name) { return std::ranges::count(used, name) != 0; };
  std::erase_if(globals_, [&](const auto& entry) {
    return !is_used(entry.first) || std::ranges::count(all, entry.first) != 0;
  });
  const auto is_read = [&](std::size_t k) {
    return is_used(all[k]) || is_used(all[all.size() - parameters.size() + k]);
  };
  for (std::size_t k = 0; k < all.size(); ++k) {
    if (!is_read(k % parameters.size())) continue;
    own_names_.push_back(is_used(all[k]) ? all[k] : "");
    if (k < parameters.size()) used_attributes_.push_back(attributes_[k]);
  }
}

Names Expression::attributes(Names members) const {
  members.insert(members.end(), attributes_.begin(), attributes_.end());
  return members;
}

Values Expression::values_of(const Element& row) const {
  Values values;
  for (const std::string& attribute : used_attributes_) values.push_back(row.real(attribute));
  return values;
}

Draft Expression::params_of(const Values& values) const {
  Draft table;
  for (std::size_t k = 0; k < values.size(); ++k) {
    if (!own_names_[k].empty()) table.set(own_names_[k], values[k]);
  }
  return table;
}

Draft Expression::completed(Draft table) const {
  table.set("kind", "formula");
  table.set("energy", text_);
  table.set("allow_jumps", true);  // as in OpenMM, where a jump exerts no force either
  for (const auto& [name, value] : globals_) table.set(name, value);
  if (!tables_.children.empty()) table.set("tables", tables_);
  return table;
}

formula::Formula Expression::parse(const Values& values) const {
  Names variables = variables_;
  for (const auto& global : globals_) variables.push_back(global.first);
  std::map<std::string, double> own;
  for (std::size_t k = 0; k < values.size(); ++k) own[own_names_[k]] = values[k];
  try {
    return formula::parse(text_, variables, own, finished_tables_);
  } catch (const Failure& failure) {
    force_.refuse(fmt::format("energy: {}", failure.what()));
  }
}

Values Expression::variables_at(Values place) const {
  for (const auto& global : globals_) place.push_back(global.second);
  return place;
}

// With more underscores than any name of the formula has.
std::string Expression::name_in_row(std::string_view name, std::size_t row) const {
  std::string mark = "_";
  while (text_.find(mark) != std::string::npos) mark += "_";
  return fmt::format("{}{}{}", name, mark, row);
}

std::string Expression::sum_of(std::size_t rows) const {
  if (rows == 1) return text_;
  std::string sum, parts;
  for (std::size_t row = 0; row < rows; ++row) {
    std::map<std::string, std::string> names;
    for (const std::string& name : own_names_) names[name] = name_in_row(name, row);
    for (const formula::Definition& inner : formula::definitions_in(text_))
      names[std::string(inner.name)] = name_in_row(inner.name, row);
    const std::string part = name_in_row("part", row) + "_energy";
    sum += (row > 0 ? " + " : "") + part;
    parts += fmt::format("; {} = {}", part, formula::renamed(text_, names));
    if (sum.size() + parts.size() > formula::length_max)
      force_.refuse(
          fmt::format("it names one particle {} times, and the sum of their energies has over {} characters",
                      rows, formula::length_max));
  }
  return sum + parts;
}

Draft Expression::params_of_sum(const std::vector<Values>& rows) const {
  if (rows.size() == 1) return params_of(rows[0]);
  Draft table;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    const Draft own = params_of(rows[row]);
    for (const Draft& value : own.children) append(table, name_in_row(value.name, row), value);
  }
  return table;
}

}  // namespace perdure::engine::openmm
