#include "io/sweep/sweep.hpp"

#include <algorithm>
#include <numeric>
#include <set>

#include "io/config/old_defaults.hpp"
#include "io/config/toml.hpp"
#include "io/potentials/potential_files.hpp"
#include "io/sweep/point_name.hpp"
#include "io/sweep/range.hpp"
#include "io/text/words.hpp"
#include "runtime/os/failure.hpp"

namespace perdure::engine {
namespace {

constexpr std::size_t swept_keys_max = 64;

// One key with its values. Those that are varied together have the same `axis`.
struct Variation {
  Setting written;
  SweptKey key;
  std::vector<Setting> values;
  std::size_t axis;
};

SweptKey swept_key(const Setting& written, const std::string& dotted) {
  SweptKey key{key_parts(dotted)};
  if (key.parts.empty()) written.refuse("expected a dotted key as --set takes it, such as stage.0.steps");
  if (key.parts.front() == "sweep") written.refuse("a sweep cannot vary itself");
  for (const std::string& part : key.parts) key.key = child_key(key.key, part);
  return key;
}

// A key may be quoted whole, or spread over nested tables.
void gather(const Setting& setting, const std::string& dotted, std::size_t axis,
            std::vector<Variation>& all) {
  if (all.size() == swept_keys_max)
    setting.refuse(fmt::format("a sweep varies at most {} keys", swept_keys_max));
  if (setting.kind() == Setting::Kind::list) {
    if (setting.list().empty()) setting.refuse("there is no value in this list");
    all.push_back({setting, swept_key(setting, dotted), setting.list(), axis});
  } else if (is_sweep_range(setting)) {
    all.push_back({setting, swept_key(setting, dotted), values_of_range(setting), axis});
  } else if (setting.kind() == Setting::Kind::table && !setting.entries().empty()) {
    for (const Setting& entry : setting.entries())
      gather(entry, dotted.empty() ? entry.name() : dotted + "." + entry.name(), axis, all);
  } else {
    const std::string hint = suggestion(dotted, {"replicas", "together"});
    setting.refuse("expected a list of values, or a range such as { from = 1, to = 2, count = 5 }" +
                   (hint.ends_with('?') ? hint : R"(; this table's own keys are "replicas" and "together")"));
  }
}

void gather_together(const Setting& group, std::vector<Variation>& all) {
  if (group.kind() != Setting::Kind::table || group.entries().empty() || is_sweep_range(group))
    group.refuse("expected a table of keys, each with its list or range");
  const std::size_t first = all.size();
  gather(group, "", first, all);
  for (std::size_t i = first; i < all.size(); ++i) {
    if (all[i].values.size() == all[first].values.size()) continue;
    all[i].written.refuse(fmt::format("has {} values, but {}, which is varied with it, has {}",
                                      all[i].values.size(), printable(all[first].key.key),
                                      all[first].values.size()));
  }
}

std::vector<Variation> read_variations(const Setting& sweep) {
  std::vector<Variation> all;
  for (const Setting& entry : sweep.entries()) {
    if (entry.name() == "together") {
      for (const Setting& group : entry.kind() == Setting::Kind::list ? entry.list() : std::vector{entry})
        gather_together(group, all);
    } else if (entry.name() != "replicas") {
      const std::size_t first = all.size();
      gather(entry, entry.name(), first, all);
      for (std::size_t i = first; i < all.size(); ++i) all[i].axis = i;
    }
  }
  std::vector<SweptKey> keys;
  for (const Variation& variation : all) keys.push_back(variation.key);
  choose_labels(keys);
  for (std::size_t i = 0; i < all.size(); ++i) all[i].key = keys[i];
  std::ranges::stable_sort(all, {}, [](const Variation& variation) { return variation.key.label; });
  return all;
}

// Every choice of one index on each axis, as a value for each variation. The last axis moves fastest.
std::vector<std::vector<Setting>> combinations(const std::vector<Variation>& all, const Setting& sweep,
                                               std::size_t replicas) {
  std::vector<std::size_t> strides(all.size(), 0);
  std::size_t count = 1;
  for (auto variation = all.rbegin(); variation != all.rend(); ++variation) {
    if (strides[variation->axis] != 0) continue;
    strides[variation->axis] = count;
    count *= variation->values.size();
    if (count * replicas > sweep_points_max)
      sweep.refuse(fmt::format("there are more than the {} points that a sweep may have", sweep_points_max));
  }
  std::vector<std::vector<Setting>> rows(count);
  for (std::size_t row = 0; row < count; ++row) {
    for (const Variation& variation : all)
      rows[row].push_back(variation.values[row / strides[variation.axis] % variation.values.size()]);
  }
  return rows;
}

Draft draft_of(const Setting& setting) {
  Draft draft;
  switch (setting.kind()) {
    case Setting::Kind::boolean: draft = setting.boolean(); break;
    case Setting::Kind::integer: draft = setting.integer(); break;
    case Setting::Kind::real: draft = setting.real(); break;
    case Setting::Kind::text: draft = setting.text(); break;
    default:
      draft.kind = setting.kind();
      for (const Setting& child : draft.kind == Setting::Kind::list ? setting.list() : setting.entries())
        draft.children.push_back(draft_of(child));
  }
  draft.name = setting.name();
  return draft;
}

// The source of a --set or a swept key within this value, or null. The file's own values have no source.
const SettingSource* overriding_source(const Draft& draft) {
  for (const Draft& child : draft.children) {
    if (const SettingSource* source = overriding_source(child)) return source;
  }
  return draft.source.get();
}

}  // namespace

Sweep::Sweep(const std::string& path, const std::vector<std::string>& overrides,
             const std::optional<std::string>& folder)
    : base_(read_config_draft(path, folder.value_or(folder_of(path)), overrides)) {
  whole_ = base_.finish();
  if (!whole_.find("sweep"))
    whole_.refuse("there is no [sweep] table; run it with \"perdure run\", without --point");
  const Setting table = whole_.at("sweep");
  std::erase_if(base_.children, [](const Draft& entry) { return entry.name == "sweep"; });
  source_ =
      std::make_shared<SettingSource>(SettingSource{base_.source->name + ": [sweep]", base_.source->folder});

  const auto seed = whole_.find("seed"), wanted = table.find("replicas");
  const auto base_seed = seed ? seed->integer_in(0, INT64_MAX) : static_cast<std::int64_t>(Model().seed);
  const std::int64_t replicas = wanted ? wanted->integer_in(1, sweep_points_max) : 1;
  const std::vector<Variation> variations = read_variations(table);
  for (const Variation& variation : variations) keys_.push_back(variation.key);
  const auto swept_seed = std::ranges::find(keys_, "seed", &SweptKey::key);
  if (swept_seed != keys_.end() && replicas > 1)
    wanted->refuse("replicas would all have the seed that the sweep lists; use one or the other");

  std::set<std::string> names;
  for (const std::vector<Setting>& values : combinations(variations, table, replicas)) {
    for (std::int64_t replica = 0; replica < replicas; ++replica) {
      const std::string name = point_name(keys_, values, replica);
      if (replica == 0 && !names.insert(name).second)
        table.refuse(fmt::format("the point {} comes twice: a list or a range repeats a value", name));
      points_.push_back({name, values, replica,
                         swept_seed == keys_.end()
                             ? point_seed(base_seed, name)
                             : values[swept_seed - keys_.begin()].integer_in(0, INT64_MAX)});
    }
  }
}

const SweepPoint& Sweep::point_named(const std::string& name_or_number) const {
  const auto named = std::ranges::find(points_, name_or_number, &SweepPoint::name);
  if (named != points_.end()) return *named;
  const std::int64_t number = parse_integer(name_or_number).value_or(-1);
  if (number >= 0 && number < std::ssize(points_)) return points_[number];
  fail(Exit::bad_input, "the sweep has no point {}. Its points are numbered 0 to {}, and named like {}",
       in_quotes(name_or_number), points_.size() - 1, points_.front().name);
}

Config Sweep::config_of(const SweepPoint& point) const {
  // A table comes before the keys within it.
  std::vector<std::size_t> order(keys_.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t i) { return keys_[i].parts.size(); });

  Draft root = base_;
  for (const std::size_t i : order) {
    const auto source = std::make_shared<SettingSource>(*source_);  // its own, to tell who set what
    Draft& place = find_or_add(root, keys_[i].parts, source);
    if (const SettingSource* other = overriding_source(place); other != nullptr && other != source.get()) {
      fail(Exit::bad_input, "{}: {}: is also set by {}", source->name, printable(keys_[i].key),
           other->name == source->name ? "another key of the sweep" : other->name);
    }
    Draft value = draft_of(point.values[i]);
    value.name = place.name;
    value.source = source;
    place = std::move(value);
  }
  root.set("seed", point.seed);
  if (has_old_defaults_) add_old_defaults(root);
  return config_from(root.finish(), potential_files());
}

std::string Sweep::resolved() const { return resolved_toml({.root = whole_}); }

}  // namespace perdure::engine
