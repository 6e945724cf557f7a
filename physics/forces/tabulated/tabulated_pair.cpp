#include "physics/forces/tabulated/tabulated_pair.hpp"

#include "physics/forces/tabulated/refusal.hpp"

namespace perdure::engine {

bool TabulatedPair::wants_tail(const KernelSetup& setup) {
  const auto tail = setup.find("tail_correction");
  return tail && (tail->kind() != Setting::Kind::boolean || tail->boolean());
}

void TabulatedPair::tabulate_for(KernelSetup& setup, TableRequest request, const Setting& source) {
  if (const auto mixing = setup.find("mixing"); mixing && mixing->text() != "none") {
    mixing->refuse("formulas and tables are not mixed; give each pair of types its own values");
  }
  request.cutoff = setup.context.cutoff;
  request.tables = setup.kernels;
  if (const auto r_min = setup.find("r_min")) {
    request.r_min = r_min->real();
    if (request.r_min <= 0) r_min->refuse("must be above 0");
  }
  if (const auto tolerance = setup.find("tolerance")) {
    request.tolerance = tolerance->real();
    if (request.tolerance < 3e-7 || request.tolerance > 0.1) tolerance->refuse("must be from 3e-7 to 0.1");
  }
  Tabulation made = refusing_at(source, setup, [&] { return tabulate(request); });
  table = made.layout;
  setup.constant(table.cubics, std::move(made.cubics));
}

}  // namespace perdure::engine
