#include "io/potentials/potential_files.hpp"

#include "io/potentials/eam_elements.hpp"
#include "io/potentials/table_file.hpp"

namespace perdure::engine {
namespace {

class PotentialFiles final : public PotentialReader {
 public:
  PotentialRows read_table(const KernelSetup& setup) const override {
    const Setting file = setup.at("file");
    const auto keyword = setup.find("keyword");
    const auto ignore_units = setup.find("ignore_units");
    const bool takes_as_is = ignore_units && ignore_units->boolean();
    TableFile table =
        read_table_file(file.path(), keyword ? std::optional(keyword->text()) : std::nullopt, !takes_as_is);
    if (takes_as_is) return std::move(table.rows);
    return rows_in(setup.context.units, std::move(table), file);
  }

  eam::Potential read_eam(const Setting& force, const std::vector<std::string>& types) const override {
    return eam::Elements(force, types).potential();
  }
};

}  // namespace

const PotentialReader& potential_files() {
  static const PotentialFiles files;
  return files;
}

}  // namespace perdure::engine
