#include "tools/report/last_state.hpp"

#include <algorithm>

#include "io/input/system_forces.hpp"
#include "io/storage/checkpoint.hpp"
#include "tools/report/render.hpp"

namespace perdure::engine {
namespace {

// A live run prunes its checkpoints, so one that has gone means that there is a newer one.
std::optional<Checkpoint> newest_readable(Page& page, const RunOutline& run) {
  constexpr int tries_max = 8;
  std::vector<CheckpointFile> files = list_checkpoints(run.directory);
  for (int tries = 0; tries < tries_max && !files.empty(); ++tries) {
    const CheckpointFile file = files.back();
    files.pop_back();
    std::optional<Checkpoint> checkpoint;
    page.try_reading(run.prefix + file.path.filename().string(), [&] {
      try {
        checkpoint = read_checkpoint(file);
      } catch (const Failure&) {
        if (std::filesystem::exists(std::filesystem::symlink_status(file.path))) throw;
        files = list_checkpoints(run.directory);
      }
    });
    if (checkpoint) return checkpoint;
  }
  return std::nullopt;
}

std::optional<Setting> entry_at(Setting setting, std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) {
    const auto inner = setting.kind() == Setting::Kind::table ? setting.find(name) : std::nullopt;
    if (!inner) return std::nullopt;
    setting = *inner;
  }
  return setting;
}

// The sigma between two particles of the type, if a force has one.
std::optional<double> configured_diameter(const Model& model, const std::string& type) {
  for (const ForceSpec& force : model.forces) {
    const auto sigma = entry_at(force.settings, {"params", type, type, "sigma"});
    const bool is_number =
        sigma && (sigma->kind() == Setting::Kind::real || sigma->kind() == Setting::Kind::integer);
    if (is_number && sigma->real() > 0) return sigma->real();
  }
  return std::nullopt;
}

std::vector<double> diameters_by_type(const RunOutline& run, const SystemView& system) {
  const Model model = run.config ? with_system_forces(run.config->model, system.snapshot) : Model{};
  std::vector<double> diameters;
  std::optional<double> spacing;
  for (const std::string& type : system.type_names()) {
    const auto configured = configured_diameter(model, type);
    if (!configured && !spacing) spacing = typical_spacing(system);
    diameters.push_back(configured ? *configured : *spacing);
  }
  if (diameters.empty()) fail(Exit::bad_input, "its particles have no types");
  return diameters;
}

Html legend_of_types(const SystemView& system) {
  constexpr std::size_t shown_max = 2 * distinct_colours.size();
  const std::vector<std::string> names = system.type_names();
  std::vector<std::int64_t> counts(names.size());
  for (const std::uint32_t type : system.types) ++counts.at(type);
  Html legend;
  for (std::size_t type = 0; type < std::min(names.size(), shown_max); ++type) {
    legend +=
        legend_entry(Html(R"(<circle cx="16" cy="6" r="6" fill="#{:06x}"/>)", Pen::distinct(type).colour),
                     fmt::format("{} ({})", name_text(names[type]), count_text(counts[type])));
  }
  if (names.size() > shown_max) legend.add("<span>and {} more</span>", names.size() - shown_max);
  return Html(R"(<div class="legend">{}</div>)", legend);
}

std::string box_text(const Box& box, const UnitNames& units) {
  std::string text;
  for (int axis = 0; axis < box.dimensions; ++axis)
    text += (axis == 0 ? "" : " × ") + number_text(box.lengths[axis], 4);
  return units.after(text, "r") + (box.is_tilted() ? ", tilted" : "");
}

}  // namespace

std::optional<LastState> read_last_state(Page& page, RunOutline& run, int pixels) {
  std::optional<LastState> state;
  page.try_reading(run.prefix + "checkpoints", [&] {
    const auto checkpoint = newest_readable(page, run);
    if (!checkpoint)
      return page.note(
          fmt::format("There is no intact checkpoint in {}checkpoints/, so no picture.", run.prefix));
    const SystemView system(checkpoint->snapshot);
    run.units.dimensions = system.box.dimensions;
    const IndexedImage image = render(system, diameters_by_type(run, system), pixels);
    state = {checkpoint->snapshot.step,
             std::ssize(system.ids),
             checkpoint->time,
             box_text(system.box, run.units),
             Html::image(png_file(image), fmt::format("The particles at step {}", checkpoint->snapshot.step)),
             legend_of_types(system)};
  });
  return state;
}

}  // namespace perdure::engine
