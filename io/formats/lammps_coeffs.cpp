#include "io/formats/lammps_coeffs.hpp"

#include "io/config/toml.hpp"
#include "io/formats/reader_support.hpp"

namespace perdure::engine::lammps {

std::string coeffs_text(const Coeffs& coeffs) {
  std::string text;
  for (const auto& [title, section] : coeffs) {
    if (!section.flaw.empty()) continue;
    text +=
        fmt::format("[coeffs.{}]\nstyle = {}\nrows = [\n", toml_string(title), toml_string(section.style));
    for (const CoeffsRow& row : section.rows)
      text += fmt::format("[{}, {}, {}],\n", row.first, row.second, toml_string(row.words));
    text += "]\n";
  }
  return text;
}

Coeffs coeffs_in(std::string_view force_field) {
  Coeffs coeffs;
  const auto source = std::make_shared<const SettingSource>(SettingSource{"the checkpoint's Coeffs"});
  const Setting sections = parse_toml(force_field, source).finish().find("coeffs").value_or(Setting());
  const auto type_in = [](const Setting& number) {
    return static_cast<std::uint32_t>(number.integer_in(0, term_types_max - 1));
  };
  for (const Setting& saved : sections.entries()) {
    CoeffsSection& section = coeffs[saved.name()];
    section.style = saved.at("style").text();
    const Setting rows = saved.at("rows");
    for (const Setting& row : rows.list()) {
      const std::vector<Setting>& parts = row.list();
      if (parts.size() != 3) row.refuse("expected two types and a text");
      section.rows.push_back({type_in(parts[0]), type_in(parts[1]), parts[2].text()});
    }
  }
  return coeffs;
}

}  // namespace perdure::engine::lammps
