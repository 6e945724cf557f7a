#include "physics/simulation/box_checks.hpp"

#include <algorithm>

#include "physics/step/small_cells.hpp"
#include "runtime/os/failure.hpp"

namespace perdure::engine {
namespace {

Setting longest_cutoff_of(const Workspace& work, const Stage& stage) {
  const auto is_longest = [&](const auto& force) { return force->cutoff(stage.index) == stage.cutoff; };
  const Setting& settings = (*std::ranges::find_if(work.field.forces(), is_longest))->spec().settings;
  return settings.find("cutoff").value_or(settings);
}

}  // namespace

void set_to_stage(Geometry& geometry, const Workspace& work, const Stage& stage) {
  geometry.cutoff = stage.cutoff;
  geometry.particles = work.store.total();
  geometry.may_be_small = obstacle_to_small_cell(work, stage.index) == nullptr;
}

std::optional<std::string> why_too_small(const Workspace& work, const Stage& stage, const Box& box) {
  Geometry geometry{box};
  set_to_stage(geometry, work, stage);
  if (stage.cutoff == 0 || geometry.is_valid()) return std::nullopt;
  const double width = 2 * box.max_cutoff();
  if (!geometry.may_be_small) {
    return fmt::format(
        "a cutoff of {:g} is over half the box, whose smallest width is {:g}, which cannot be with {}; use a "
        "larger box or a shorter cutoff",
        stage.cutoff, width, obstacle_to_small_cell(work, stage.index));
  }
  const std::string excess =
      stage.cutoff > Geometry::widths_max * width
          ? fmt::format("is over {:g} times the box's smallest width, {:g}", Geometry::widths_max, width)
          : fmt::format(
                "would give each particle {:.0f} neighbours, and a box narrower than two cutoffs may give "
                "{:g}",
                geometry.mean_neighbors(), Geometry::neighbors_max);
  return fmt::format("a cutoff of {:g} {}. Are the two in the same unit of length?", stage.cutoff, excess);
}

double check_boxes(const Workspace& work, const std::deque<Stage>& stages, int current) {
  Box box = work.box;
  const double volume = box.volume();
  double compression = 1;
  bool is_known = true;
  for (int index = std::max(current, 0); index < static_cast<int>(stages.size()); ++index) {
    const Stage& stage = stages[index];
    if (const auto why = why_too_small(work, stage, box); why && is_known)
      longest_cutoff_of(work, stage).refuse(*why);
    if (stage.box) {
      const Vec3d lengths = stage.box->lengths_from(box);
      box.scale({lengths.x / box.lengths.x, lengths.y / box.lengths.y, lengths.z / box.lengths.z});
      if (const auto why = why_too_small(work, stage, box); why && is_known)
        stage.spec.box.value().refuse(*why);
    }
    // In a larger box, 32 bits of a position are too few for a neighbour list.
    const double cutoff = stage.cutoff;
    if (current < 0 && is_known && cutoff > 0 && Geometry::resolution(box) > cutoff / 256) {
      refuse_input(
          "system.box is too large to resolve a cutoff of {:g}: an edge may be {:.1e} long, or half that if "
          "it is not periodic",
          cutoff, cutoff * 0x1p24);
    }
    is_known &= !stage.needs_pressure;
    compression = std::max(compression, volume / box.volume());
  }
  return compression;
}

}  // namespace perdure::engine
