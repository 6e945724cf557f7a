#include "io/formats/writers.hpp"

#include <set>

#include "io/text/words.hpp"
#include "runtime/os/failure.hpp"
#include "runtime/os/quote.hpp"

namespace perdure::engine {

void TextOutput::flush() {
  file_.write_at(written_, text_);
  written_ += text_.size();
  text_.clear();
}

void TextOutput::publish(const DraftCheck& check) {
  flush();
  file_.close();
  check(draft_.path());
  draft_.publish();
}

std::vector<std::string> one_word_names(const std::vector<std::string>& names, bool for_lammps) {
  std::set<std::string> taken(names.begin(), names.end());
  std::vector<std::string> words;
  std::vector<std::string_view> parts;
  for (const std::string& name : names) {
    std::string word;
    split_words(name, parts);
    for (const std::string_view part : parts) word.append(word.empty() ? "" : "_").append(part);
    for (char& c : word) c = c == '#' || c == '"' ? '_' : c;
    if (word.empty() || (for_lammps && (word.find_first_of("0123456789*") == 0 || parse_real(word))))
      word.insert(0, "type_");
    if (word != name) {
      while (!taken.insert(word).second) word += '_';
      warn(fmt::format("the type {} is written as {}", in_quotes(name), in_quotes(word)));
    }
    words.push_back(word);
  }
  return words;
}

void warn_left_out(const files::Path& path, const std::vector<std::string>& parts) {
  if (!parts.empty()) warn(printable(path.string()) + ": left out: " + comma_list(parts));
}

Box with_thickness(Box box) {
  if (box.dimensions == 2) box.origin.z = -box.lengths.z / 2;
  return box;
}

std::optional<CellShape> cell_shape(const Box& box) {
  if (box.periodic.x == 0 && box.periodic.y == 0 && (box.periodic.z == 0 || box.dimensions == 2))
    return std::nullopt;
  const Vec3d a = box.to_cartesian({1, 0, 0}), b = box.to_cartesian({0, 1, 0}),
              c = box.to_cartesian({0, 0, 1});
  const auto cosine = [](Vec3d u, Vec3d v) { return dot(u, v) / (norm(u) * norm(v)); };
  return CellShape{{norm(a), norm(b), norm(c)}, {cosine(b, c), cosine(a, c), cosine(a, b)}};
}

}  // namespace perdure::engine
