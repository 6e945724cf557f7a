#include "io/input/coeffs_styles.hpp"

#include <algorithm>

#include "io/text/words.hpp"
#include "runtime/os/failure.hpp"

namespace perdure::engine::lammps {
namespace {

// The values under these names, as far as the row has any.
Draft named(Values values, std::initializer_list<const char*> names) {
  Draft table;
  for (const char* name : names) {
    if (table.children.size() < values.size()) table.set(name, values[table.children.size()]);
  }
  return table;
}

// LAMMPS's springs lack the factor 1/2.
Draft spring(double k, const char* rest, double value) { return Draft::table({{"k", 2 * k}, {rest, value}}); }

Draft lennard_jones(Values v) { return named(v, {"epsilon", "sigma", "cutoff"}); }
Draft charmm_pair(Values v) { return named(v, {"epsilon", "sigma"}); }
Draft angle_spring(Values v) { return spring(v[0], "theta0", v[1]); }

// Files round the minimum's 2^(1/6) sigma.
Draft repulsive_core(Values v) {
  if (v.size() == 3 && v[0] != 0 && v[2] > 1.1235 * v[1])
    refuse_input(
        R"(the cutoff {} takes in attraction, which "wca" lacks; use kind = "lj" with shift = "energy")",
        v[2]);
  return lennard_jones(v);
}

// K [1 + d cos(n phi)]
Draft signed_cosine(Values v) {
  if (v[1] != 1 && v[1] != -1) refuse_input("d must be 1 or -1, but is {}", v[1]);
  return Draft::table({{"k", v[0]}, {"n", v[2]}, {"phi0", v[1] == 1 ? 0. : 180.}});
}

Draft charmm_term(Values v) {
  if (v[3] < 0 || v[3] > 1) refuse_input("the weight must be from 0 to 1, but is {}", v[3]);
  return named(v, {"k", "n", "phi0"});
}

// The values after the first, which counts groups of `size` of them.
Values counted(Values v, std::size_t size) {
  const auto rest = static_cast<double>(v.size()) - 1;
  if (v.empty() || v[0] < 1 || v[0] * static_cast<double>(size) != rest || (v.size() - 1) % size != 0)
    refuse_input("the first value must count the terms that follow, of {} values each", size);
  return v.subspan(1);
}

// From triples of K, n and d.
Draft cosine_series(Values v) {
  Draft table = Draft::table({{"k", Draft::list({})}, {"n", Draft::list({})}, {"phi0", Draft::list({})}});
  for (std::size_t i = 0; i < v.size(); ++i) table.children[i % 3].children.emplace_back(v[i]);
  return table;
}

Draft charmm_series(Values v) {
  charmm_term(v);
  return cosine_series(v.first(3));
}

// LAMMPS's powers are of cos(phi), and Ryckaert and Bellemans's of -cos(phi).
Draft cosine_powers(Values v) {
  constexpr std::size_t powers = 6;
  if (v.size() > powers) refuse_input("rb_dihedral has {} terms, and this row has {}", powers, v.size());
  Draft table;
  for (std::size_t n = 0; n < powers; ++n)
    table.set(fmt::format("c{}", n), n >= v.size() ? 0. : n % 2 == 0 ? v[n] : -v[n]);
  return table;
}

// At 0 degrees the absolute angle gives what the signed one does.
Draft improper_spring(Values v) {
  Draft table = spring(v[0], "phi0", v[1]);
  if (v[1] != 0) table.set("absolute", true);
  return table;
}

// clang-format off
const std::vector<Style> styles{
    {pair_style, "lj/cut", {"lj", "lj_pme"}, "epsilon sigma [cutoff]", {2, 3}, lennard_jones},
    {pair_style, "lj/cut", {"wca"}, "epsilon sigma [cutoff]", {2, 3}, repulsive_core},
    {pair_style, "lj/charmm", {"lj"}, "epsilon sigma [epsilon14 sigma14]", {2, 4}, charmm_pair},
    {pair_style, "lj/charmmfsw", {"lj_force_switch"}, "epsilon sigma [epsilon14 sigma14]", {2, 4}, charmm_pair},
    {pair_style, "lj/gromacs", {"lj_force_switch"}, "epsilon sigma", {2}, lennard_jones},
    {pair_style, "mie/cut", {"mie"}, "epsilon sigma gammaR gammaA [cutoff]", {4, 5},
     [](Values v) { return named(v, {"epsilon", "sigma", "n", "m", "cutoff"}); }},
    {pair_style, "buck", {"buckingham"}, "A rho C [cutoff]", {3, 4},
     [](Values v) { return named(v, {"a", "rho", "c", "cutoff"}); }},
    {pair_style, "born", {"born_mayer_huggins"}, "A rho sigma C D [cutoff]", {5, 6},
     [](Values v) { return named(v, {"a", "rho", "sigma", "c", "d", "cutoff"}); }},
    {pair_style, "morse", {"morse"}, "D0 alpha r0 [cutoff]", {3, 4},
     [](Values v) { return named(v, {"epsilon", "alpha", "r0", "cutoff"}); }},
    {pair_style, "soft", {"cosine_core"}, "A [cutoff]", {1, 2}, [](Values v) { return named(v, {"a", "cutoff"}); }},
    {pair_style, "yukawa", {"yukawa"}, "A [cutoff]", {1, 2}, [](Values v) { return named(v, {"a", "cutoff"}); }},
    {pair_style, "dpd", {"dpd"}, "A gamma [cutoff]", {2, 3},
     [](Values v) { return named(v, {"a", "gamma", "cutoff"}); }},

    {bond_style, "harmonic", {"harmonic_bond"}, "K r0", {2}, [](Values v) { return spring(v[0], "r0", v[1]); }},
    {bond_style, "fene", {"fene"}, "K R0 epsilon sigma", {4}, [](Values v) { return named(v, {"k", "r_max"}); },
     {"wca_bond", "_wca",
      [](Values v) { return v[2] == 0 || v[3] == 0 ? Draft() : named(v.subspan(2), {"epsilon", "sigma"}); }}},

    {angle_style, "harmonic", {"harmonic_angle"}, "K theta0", {2}, angle_spring},
    {angle_style, "charmm", {"harmonic_angle"}, "K theta0 K_ub r_ub", {4}, angle_spring,
     {"urey_bradley", "_urey_bradley", [](Values v) { return v[2] == 0 ? Draft() : spring(v[2], "r0", v[3]); }}},
    {angle_style, "cosine", {"cosine_angle"}, "K", {1}, [](Values v) { return named(v, {"k"}); }},
    {angle_style, "cosine/delta", {"cosine_angle"}, "K theta0", {2},
     [](Values v) { return named(v, {"k", "theta0"}); }},

    {dihedral_style, "opls", {"opls_dihedral"}, "K1 K2 K3 K4", {4},
     [](Values v) { return named(v, {"k1", "k2", "k3", "k4"}); }},
    {dihedral_style, "charmm", {"periodic_dihedral"}, "K n d weight", {4}, charmm_term},
    {dihedral_style, "charmm", {"charmm_dihedral"}, "K n d weight", {4}, charmm_series},
    {dihedral_style, "charmmfsw", {"periodic_dihedral"}, "K n d weight", {4}, charmm_term},
    {dihedral_style, "charmmfsw", {"charmm_dihedral"}, "K n d weight", {4}, charmm_series},
    {dihedral_style, "harmonic", {"periodic_dihedral"}, "K d n", {3}, signed_cosine},
    {dihedral_style, "multi/harmonic", {"rb_dihedral"}, "A1 A2 A3 A4 A5", {5}, cosine_powers},
    {dihedral_style, "nharmonic", {"rb_dihedral"}, "n A1 ... An", {},
     [](Values v) { return cosine_powers(counted(v, 1)); }},
    {dihedral_style, "fourier", {"charmm_dihedral"}, "m K1 n1 d1 ... Km nm dm", {},
     [](Values v) { return cosine_series(counted(v, 3)); }},

    {improper_style, "harmonic", {"harmonic_improper"}, "K chi0", {2}, improper_spring},
    {improper_style, "cvff", {"periodic_improper"}, "K d n", {3}, signed_cosine},
};
// clang-format on

void strip_one_of(std::string& name, std::initializer_list<std::string_view> endings) {
  for (const std::string_view ending : endings) {
    if (name.ends_with(ending)) return name.resize(name.size() - ending.size());
  }
}

bool has_kind(const Style& style, const std::string& kind) {
  return std::ranges::count(style.kinds, kind) != 0;
}

[[noreturn]] void refuse_style(const Setting& coeffs, const std::string& name, const std::string& kind) {
  const auto own = std::ranges::find_if(styles, [&](const Style& style) { return has_kind(style, kind); });
  std::vector<std::string> kinds, names;
  for (const Style& style : styles) {
    if (own != styles.end() && style.family != own->family) continue;
    if (style.name == name) kinds.push_back(in_quotes(style.kinds.front()));
    if (std::ranges::count(names, style.name) == 0) names.push_back(style.name);
  }
  if (kinds.empty())
    coeffs.refuse("Perdure has no kind for the style " + in_quotes(coeffs.text()) + suggestion(name, names));
  coeffs.refuse(fmt::format("the kind {} cannot express the style {}; that takes {}{}", in_quotes(kind),
                            in_quotes(coeffs.text()), kinds.size() == 1 ? "kind = " : "one of the kinds ",
                            comma_list(kinds)));
}

}  // namespace

std::string plain_style(std::string name) {
  strip_one_of(name, {"/gpu", "/intel", "/kk", "/kk/device", "/kk/host", "/omp", "/opt"});
  strip_one_of(name, {"/coul/charmm", "/coul/cut", "/coul/debye", "/coul/dsf", "/coul/long", "/coul/msm",
                      "/coul/wolf"});
  return name;
}

const Style& style_of(const Setting& force) {
  const Setting coeffs = force.at("coeffs");
  const std::string name = plain_style(coeffs.text()), kind = force.at("kind").text();
  const auto style = std::ranges::find_if(
      styles, [&](const Style& known) { return known.name == name && has_kind(known, kind); });
  if (style == styles.end()) refuse_style(coeffs, name, kind);
  return *style;
}

}  // namespace perdure::engine::lammps
