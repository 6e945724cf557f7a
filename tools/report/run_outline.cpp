#include "tools/report/run_outline.hpp"

#include "io/text/input_file.hpp"
#include "tools/run/stored_config.hpp"

namespace perdure::engine {

RunOutline::RunOutline(Page& page, files::Path run_directory, std::string note_prefix)
    : directory(std::move(run_directory)), prefix(std::move(note_prefix)) {
  const files::Path path = resolved_config_path(directory);
  page.try_reading(prefix + path.filename().string(), [&] {
    config_text = InputFile(path).head(listing_bytes_max + 1);
    config = StoredConfig::read(directory).value().load();
  });
  if (!config) return;
  units.system = config->model.units.name;
  std::int64_t step = config->model.start_step;
  for (const StageSpec& stage : config->model.stages) {
    stages.push_back({stage_label(stages.size(), stage.name), static_cast<double>(step),
                      static_cast<double>(step + stage.steps)});
    step += stage.steps;
  }
}

std::string stage_label(std::size_t index, const std::string& name) {
  return name.empty() ? fmt::format("stage {}", index) : name_text(name);
}

}  // namespace perdure::engine
