#include <filesystem>

#include "io/sweep/manifest.hpp"
#include "io/text/input_file.hpp"
#include "runtime/os/quote.hpp"
#include "tools/commands/command.hpp"
#include "tools/commands/given_paths.hpp"
#include "tools/commands/output_guard.hpp"
#include "tools/report/pages.hpp"

namespace perdure::engine {
namespace {

class Report final : public Command {
 public:
  void declare(Options& options) override {
    options.argument("DIR", directory_, "The directory of a run or a sweep, which may be live");
    options.option("-o,--output", "FILE", output_, "The page to write; the default is DIR/report.html");
  }

  Exit run() override {
    const files::Path directory = directory_;
    require_directory(directory);
    const files::Path output = output_.empty() ? directory / "report.html" : files::Path(output_);
    Page page(std::filesystem::canonical(directory).filename());
    const Html summary =
        is_sweep_directory(directory) ? report_sweep(page, directory) : report_run(page, directory);
    const auto is_report = [&] { return InputFile(output).head(Page::signature.size()) == Page::signature; };
    check_output_file(
        {.path = output, .kind = "report", .is_earlier_output = is_report, .runs = {directory}});
    files::publish(output, page.finish(summary));
    for (const std::string& note : page.notes()) warn(printable(note, 1000));
    fmt::print("wrote {}\n", printable(output.string(), 1000));
    return Exit::finished;
  }

 private:
  std::string directory_, output_;
};

const Registered<Report> report_command(Topic::results, "report", "Write a run or a sweep as one HTML page");

}  // namespace
}  // namespace perdure::engine
