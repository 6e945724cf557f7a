#include "tools/report/export_mark.hpp"

#include <sys/xattr.h>

#include <fstream>

#include "io/storage/hasher.hpp"
#include "runtime/recovery/journal.hpp"

namespace perdure::engine {
namespace {

constexpr const char* mark_attribute = "user.perdure.export";

// A journal's first line tells a run from others, also from a later one in its place. Empty without one.
std::string export_mark(const std::string& hash, const files::Path& run) {
  std::string line;
  if (std::error_code unknown; std::filesystem::is_regular_file(journal_path(run), unknown))
    std::getline(std::ifstream(journal_path(run)), line);
  if (line.empty()) return "";
  Hasher hasher;
  hasher.add(std::as_bytes(std::span(line)));
  return hash + hasher.hex();
}

}  // namespace

void mark_as_export(const files::Path& path, const std::string& hash, const files::Path& run) {
  const std::string mark = export_mark(hash, run);
  setxattr(path.c_str(), mark_attribute, mark.data(), mark.size(), 0);
}

bool is_marked_as_export(const files::Path& path, const std::string& hash, const files::Path& run) {
  const std::string mark = export_mark(hash, run);
  std::string found(mark.size(), ' ');
  return !mark.empty() && getxattr(path.c_str(), mark_attribute, found.data(), found.size()) > 0 &&
         found == mark;
}

}  // namespace perdure::engine
