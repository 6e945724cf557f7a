#include <algorithm>

#include "io/config/toml.hpp"
#include "io/text/input_file.hpp"
#include "io/text/line_reader.hpp"

namespace perdure::engine {
namespace {

constexpr std::size_t config_bytes_max = std::size_t{16} << 20;

std::string config_text_of(const InputFile& file) {
  if (file.size() > config_bytes_max) file.refuse("is larger than the 16 MiB that a config may have");
  std::string text = file.head(config_bytes_max);
  if (const auto problem = encoding_problem(text); !problem.empty()) file.refuse(problem);
  return text;
}

}  // namespace

std::string read_config_text(const std::string& path) { return config_text_of(InputFile(path)); }

std::string folder_of(const std::string& path) {
  const std::size_t slash = path.rfind('/');
  return slash == std::string::npos ? "" : path.substr(0, std::max<std::size_t>(slash, 1));
}

Draft read_config_draft(const std::string& path, const std::string& folder,
                        const std::vector<std::string>& overrides) {
  const InputFile file(path);
  Draft root =
      parse_toml(config_text_of(file), std::make_shared<SettingSource>(SettingSource{file.name(), folder}));
  for (const std::string& assignment : overrides) apply_override(root, assignment, folder);
  return root;
}

}  // namespace perdure::engine
