#include "physics/analysis/sampling.hpp"

#include <algorithm>

#include "runtime/failure.hpp"

namespace perdure {
namespace {

std::vector<bool> chosen_stages(const Setting& settings, const std::vector<StageSpec>& stages) {
  const auto list = settings.find("stages");
  std::vector<bool> chosen(stages.size(), !list);
  if (!list) return chosen;
  if (list->list().empty()) list->refuse("name at least one stage, or leave this out to sample in all");
  std::vector<std::string> names;
  for (const StageSpec& stage : stages) {
    if (!stage.name.empty()) names.push_back(stage.name);
  }
  for (const Setting& item : list->list()) {
    if (item.kind() != Setting::Kind::text) {
      chosen[item.integer_in(0, static_cast<std::int64_t>(stages.size()) - 1)] = true;
      continue;
    }
    if (names.empty()) item.refuse("no stage has a name; give its number, counted from 0");
    const std::string& name = names[item.choice(names)];
    for (std::size_t i = 0; i < stages.size(); ++i) chosen[i] = chosen[i] || stages[i].name == name;
  }
  return chosen;
}

}  // namespace

Sampling::Sampling(const Setting& settings, const Model& model, bool with_openings)
    : every_(settings.at("every").integer_in(1, std::int64_t{1} << 60)), with_openings_(with_openings) {
  if (const auto from = settings.find("from_step")) earliest_ = from->integer_in(0, none);
  const std::vector<bool> chosen = chosen_stages(settings, model.stages);
  std::int64_t step = model.start_step;
  for (std::size_t i = 0; i < model.stages.size(); step += model.stages[i++].steps)
    spans_.push_back({step, step + model.stages[i].steps, model.stages[i].dt, chosen[i]});
}

void Sampling::drop_before(std::int64_t step) { earliest_ = std::max(earliest_, step); }

std::int64_t Sampling::next(std::int64_t after) const {
  for (const Span& span : spans_) {
    const std::int64_t least = std::max({after + 1, earliest_, span.from + (with_openings_ ? 0 : 1)});
    if (!span.is_chosen || least > span.to) continue;
    const std::int64_t step = (least + every_ - 1) / every_ * every_;
    if (step <= span.to) return step;
  }
  return none;
}

std::int64_t Sampling::count(std::int64_t up_to) const {
  std::int64_t samples = 0;
  std::int64_t step = first();
  for (const Span& span : spans_) {
    const std::int64_t end = std::min(span.to, up_to);
    if (step > end) continue;
    samples += (end - step) / every_ + 1;
    step = next(end);
  }
  return samples;
}

double Sampling::common_dt(const Setting& settings) const {
  const std::int64_t begin = first(), samples = count();
  double dt = 0;
  for (std::size_t i = 0; i < spans_.size(); ++i) {
    const Span& span = spans_[i];
    if (span.from == span.to || span.to <= begin || count(span.from) == samples) continue;
    if (!span.is_chosen) {
      settings.at("stages").refuse(fmt::format(
          "a lag cannot reach across stage {}, which is left out; give each part its own [[analysis]]", i));
    }
    if (dt != 0 && span.dt != dt) {
      settings.refuse(
          fmt::format("dt changes from {} to {} at stage {}, so a lag would have no one length in time; "
                      "choose stages of one dt with `stages = [...]`",
                      dt, span.dt, i));
    }
    dt = span.dt;
  }
  return dt;
}

}  // namespace perdure
