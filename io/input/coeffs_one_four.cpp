#include "io/input/coeffs_one_four.hpp"

#include <algorithm>
#include <map>

#include "physics/forces/pair_parameters.hpp"
#include "runtime/os/failure.hpp"

namespace perdure::engine::lammps {
namespace {

constexpr std::size_t weight_column = 3;

// Null if there is none.
const TakenRow* row_of(const TakenCoeffs& taken, std::uint32_t first, std::uint32_t second) {
  const auto types_of = [](const TakenRow& row) { return std::pair(row.first, row.second); };
  const auto row = std::ranges::lower_bound(taken.rows, std::pair(first, second), {}, types_of);
  return row != taken.rows.end() && types_of(*row) == std::pair(first, second) ? &*row : nullptr;
}

const TakenCoeffs& charmm_pairs(const TakenCoeffs& dihedrals, const std::vector<TakenCoeffs>& all) {
  const auto found = std::ranges::find_if(all, [](const TakenCoeffs& taken) {
    return taken.style->family == pair_style && taken.style->is_charmm();
  });
  if (found == all.end()) {
    dihedrals.force->settings.at("coeffs").refuse(
        "these dihedrals have weights, so they add 1-4 pairs, whose epsilon and sigma come from a pair force "
        "with "
        R"(coeffs = "lj/charmm" or "lj/charmmfsw"; the config has none)");
  }
  return *found;
}

// They are a row's last two values, whether it has two or four.
std::pair<double, double> epsilon_and_sigma(const TakenCoeffs& pairs, std::uint32_t first,
                                            std::uint32_t second) {
  if (const TakenRow* row = row_of(pairs, first, second)) return {row->values.end()[-2], row->values.back()};
  PERDURE_CHECK(first != second);
  const auto a = epsilon_and_sigma(pairs, first, first), b = epsilon_and_sigma(pairs, second, second);
  const Mixing rule = mixing_of(pairs.force->settings);
  if (rule == Mixing::none && a != b)
    pairs.force->settings.refuse("the 1-4 pairs of unlike types need this force's `mixing`");
  return {mix(rule, Mix::as_energy, a.first, b.first), mix(rule, Mix::as_length, a.second, b.second)};
}

}  // namespace

OneFourPairs one_four_pairs(const std::vector<TakenCoeffs>& all, const CoeffsSource& source) {
  const Terms& dihedrals = source.topology[term_kind::dihedrals];
  std::vector<bool> has_weight(dihedrals.type_names.size());
  for (const TakenCoeffs& taken : all) {
    if (!brings_pairs(taken)) continue;
    for (const TakenRow& row : taken.rows) has_weight[row.first] = row.values[weight_column] > 0;
  }
  OneFourPairs pairs;
  std::map<OneFourType, std::uint32_t> known;
  for (std::size_t term = 0; term < dihedrals.types.size(); ++term) {
    if (!has_weight[dihedrals.types[term]]) continue;
    const std::uint32_t a = dihedrals.members[4 * term], b = dihedrals.members[4 * term + 3];
    const OneFourType type{dihedrals.types[term], std::min(source.types[a], source.types[b]),
                           std::max(source.types[a], source.types[b]),
                           source.charges.empty() ? 0 : double{source.charges[a]} * source.charges[b]};
    const auto [place, is_new] = known.emplace(type, static_cast<std::uint32_t>(known.size()));
    if (is_new) {
      pairs.types.push_back(type);
      pairs.terms.type_names.push_back(std::to_string(known.size()));
    }
    pairs.terms.types.push_back(place->second);
    pairs.terms.members.insert(pairs.terms.members.end(), {a, b});
  }
  return pairs;
}

Draft one_four_params(const TakenCoeffs& dihedrals, const OneFourPairs& pairs,
                      const std::vector<TakenCoeffs>& all) {
  Draft params;
  for (std::size_t index = 0; index < pairs.types.size(); ++index) {
    const OneFourType& type = pairs.types[index];
    const TakenRow* row = row_of(dihedrals, type.dihedral, type.dihedral);
    if (row == nullptr) continue;
    const double weight = row->values[weight_column];
    const auto [epsilon, sigma] = epsilon_and_sigma(charmm_pairs(dihedrals, all), type.first, type.second);
    params.children
        .emplace_back(Draft::table({{"epsilon", weight * epsilon},
                                    {"sigma", sigma},
                                    {"charge_product", weight * type.charge_product}}))
        .name = pairs.terms.type_names[index];
  }
  return params;
}

}  // namespace perdure::engine::lammps
