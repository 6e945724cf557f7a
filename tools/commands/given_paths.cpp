#include "tools/commands/given_paths.hpp"

#include <filesystem>

#include "io/sweep/manifest.hpp"
#include "runtime/os/failure.hpp"
#include "runtime/os/quote.hpp"

namespace perdure::engine {

void require_directory(const files::Path& path) {
  std::error_code unknown;
  if (std::filesystem::is_directory(path, unknown)) return;
  std::string hint = std::filesystem::exists(path, unknown) ? ": that is a file" : "";
  for (const char* ending : {".run", ".sweep"}) {
    const files::Path usual = path.stem().string() + ending;
    if (!std::filesystem::is_directory(usual, unknown)) continue;
    hint += fmt::format("; did you mean {}?", printable(usual.string()));
    break;
  }
  fail(Exit::bad_input, "there is no run directory {}{}", printable(path.string(), 1000), hint);
}

void refuse_sweep_directory(const files::Path& path) {
  if (!is_sweep_directory(path)) return;
  fail(Exit::bad_input, "{} is a sweep's directory; give that of a point in it",
       printable(path.string(), 1000));
}

}  // namespace perdure::engine
