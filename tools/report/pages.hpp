#pragma once

// The two kinds of report: that of a run and that of a sweep.

#include "runtime/os/files.hpp"
#include "tools/report/page.hpp"

namespace perdure::engine {

// Each adds its sections to the page, and returns the summary. Exit 2 if the directory holds no run.
Html report_run(Page& page, const files::Path& directory);
Html report_sweep(Page& page, const files::Path& directory);

}  // namespace perdure::engine
