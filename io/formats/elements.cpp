#include "io/formats/elements.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>

namespace perdure::engine {
namespace {

struct Element {
  std::string_view symbol;
  double weight;
};

// IUPAC's weights, as ASE uses them; for an element that has none, the mass of a long-lived isotope.
constexpr std::array<Element, 94> elements{
    {{"H", 1.008},        {"He", 4.002602},  {"Li", 6.94},       {"Be", 9.0121831},  {"B", 10.81},
     {"C", 12.011},       {"N", 14.007},     {"O", 15.999},      {"F", 18.99840316}, {"Ne", 20.1797},
     {"Na", 22.98976928}, {"Mg", 24.305},    {"Al", 26.9815385}, {"Si", 28.085},     {"P", 30.973762},
     {"S", 32.06},        {"Cl", 35.45},     {"Ar", 39.948},     {"K", 39.0983},     {"Ca", 40.078},
     {"Sc", 44.955908},   {"Ti", 47.867},    {"V", 50.9415},     {"Cr", 51.9961},    {"Mn", 54.938044},
     {"Fe", 55.845},      {"Co", 58.933194}, {"Ni", 58.6934},    {"Cu", 63.546},     {"Zn", 65.38},
     {"Ga", 69.723},      {"Ge", 72.63},     {"As", 74.921595},  {"Se", 78.971},     {"Br", 79.904},
     {"Kr", 83.798},      {"Rb", 85.4678},   {"Sr", 87.62},      {"Y", 88.90584},    {"Zr", 91.224},
     {"Nb", 92.90637},    {"Mo", 95.95},     {"Tc", 97.90721},   {"Ru", 101.07},     {"Rh", 102.9055},
     {"Pd", 106.42},      {"Ag", 107.8682},  {"Cd", 112.414},    {"In", 114.818},    {"Sn", 118.71},
     {"Sb", 121.76},      {"Te", 127.6},     {"I", 126.90447},   {"Xe", 131.293},    {"Cs", 132.905452},
     {"Ba", 137.327},     {"La", 138.90547}, {"Ce", 140.116},    {"Pr", 140.90766},  {"Nd", 144.242},
     {"Pm", 144.91276},   {"Sm", 150.36},    {"Eu", 151.964},    {"Gd", 157.25},     {"Tb", 158.92535},
     {"Dy", 162.5},       {"Ho", 164.93033}, {"Er", 167.259},    {"Tm", 168.93422},  {"Yb", 173.054},
     {"Lu", 174.9668},    {"Hf", 178.49},    {"Ta", 180.94788},  {"W", 183.84},      {"Re", 186.207},
     {"Os", 190.23},      {"Ir", 192.217},   {"Pt", 195.084},    {"Au", 196.966569}, {"Hg", 200.592},
     {"Tl", 204.38},      {"Pb", 207.2},     {"Bi", 208.9804},   {"Po", 208.98243},  {"At", 209.98715},
     {"Rn", 222.01758},   {"Fr", 223.01974}, {"Ra", 226.02541},  {"Ac", 227.02775},  {"Th", 232.0377},
     {"Pa", 231.03588},   {"U", 238.02891},  {"Np", 237.04817},  {"Pu", 244.06421}}};

}  // namespace

std::optional<double> atomic_weight(std::string_view symbol) {
  const auto* found = std::ranges::find(elements, symbol, &Element::symbol);
  return found == elements.end() ? std::nullopt : std::optional(found->weight);
}

int atomic_number_of(std::string_view symbol) {
  std::string spelled(symbol);
  if (spelled.size() == 2) spelled[1] = static_cast<char>(std::tolower(spelled[1]));
  const auto* found = std::ranges::find(elements, spelled, &Element::symbol);
  return found == elements.end() ? 0 : static_cast<int>(found - elements.begin()) + 1;
}

std::string_view element_of_mass(double mass) {
  const auto* found = std::ranges::find_if(
      elements, [&](const Element& element) { return std::abs(element.weight - mass) < 0.02; });
  return found == elements.end() ? "" : found->symbol;
}

std::vector<int> atomic_numbers_of(const std::vector<std::string>& type_names) {
  const bool are_all =
      std::ranges::all_of(type_names, [](const auto& name) { return atomic_weight(name).has_value(); });
  std::vector<int> numbers;
  for (const std::string& name : type_names) {
    const auto* found = std::ranges::find(elements, name, &Element::symbol);
    const bool counts = found != elements.end() && (are_all || name.size() > 1);
    numbers.push_back(counts ? static_cast<int>(found - elements.begin()) + 1 : 0);
  }
  return numbers;
}

std::string_view element_symbol(std::int64_t atomic_number) {
  if (atomic_number < 1 || atomic_number > std::ssize(elements)) return "";
  return elements[static_cast<std::size_t>(atomic_number - 1)].symbol;
}

}  // namespace perdure::engine
