#include "tools/sweep/share.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <map>

#include "io/text/line_reader.hpp"
#include "io/text/words.hpp"
#include "runtime/os/launcher.hpp"

namespace perdure::engine {

Share parse_share(const std::string& text) {
  const std::size_t slash = std::min(text.find('/'), text.size());
  const auto index = whole_number(text.substr(0, slash));
  const auto count = whole_number(text.substr(std::min(slash + 1, text.size())));
  if (!index || !count || *index >= *count)
    fail(Exit::bad_input, "--share takes I/N with I from 0 to N - 1, such as 0/4, not {}", in_quotes(text));
  return {*index, *count};
}

std::optional<Share> share_of_rank(std::optional<int> ranks) {
  const std::optional<LauncherRank> rank = launcher_rank(process_environment());
  if (!rank) {
    if (ranks) fail(Exit::bad_input, "--ranks is for the ranks of a launcher, and this process is none");
    return std::nullopt;
  }
  if (!ranks) ranks = rank->count;
  if (!ranks) {
    fail(Exit::bad_input,
         "this is rank {} of a launcher that does not say how many it started: add --ranks N", rank->index);
  }
  if (rank->index >= *ranks)
    fail(Exit::bad_input, "this is rank {}, but --ranks is only {}", rank->index, *ranks);
  return *ranks > 1 ? std::optional(Share{rank->index, *ranks}) : std::nullopt;
}

Points points_in_share(const Points& points, Share share) {
  Points taken;
  for (std::size_t i = share.index; i < points.size(); i += share.count) taken.push_back(points[i]);
  return taken;
}

Points matching(const Points& points, const std::vector<std::string>& patterns, const char* option) {
  const auto matches = [](const SweepPoint* point, const std::string& pattern) {
    return fnmatch(pattern.c_str(), point->name.c_str(), 0) == 0;
  };
  for (const std::string& pattern : patterns) {
    if (std::ranges::any_of(points, [&](const SweepPoint* point) { return matches(point, pattern); }))
      continue;
    fail(Exit::bad_input, "{} {} matches no point's whole name; --list shows them, and * stands for any text",
         option, in_quotes(pattern));
  }
  Points chosen = points;
  std::erase_if(chosen, [&](const SweepPoint* point) {
    return !patterns.empty() && std::ranges::none_of(patterns, [&](const std::string& pattern) {
      return matches(point, pattern);
    });
  });
  return chosen;
}

Points all_points(const Sweep& sweep) {
  Points points;
  for (const SweepPoint& point : sweep.points()) points.push_back(&point);
  return points;
}

Points points_in_file(const Sweep& sweep, const std::string& path) {
  std::map<std::string_view, const SweepPoint*> unnamed;
  for (const SweepPoint& point : sweep.points()) unnamed[point.name] = &point;
  Points points;
  LineReader reader(path);
  while (reader.next_with_words()) {
    for (const std::string_view name : reader.words()) {
      const auto found = unnamed.extract(name);
      if (!found) reader.refuse(in_quotes(name) + " is no point of the sweep, or comes twice");
      points.push_back(found.mapped());
    }
  }
  if (points.empty()) fail(Exit::bad_input, "{} names no point", reader.name());
  return points;
}

}  // namespace perdure::engine
