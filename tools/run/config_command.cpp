#include <cstdio>

#include "io/config/config.hpp"
#include "tools/commands/shared_options.hpp"

namespace perdure::engine {
namespace {

class PrintConfig final : public Command {
 public:
  void declare(Options& options) override { config_.declare(options); }

  Exit run() override {
    std::fputs(resolved_toml(config_.load()).c_str(), stdout);
    return Exit::finished;
  }

 private:
  ConfigOptions config_;
};

const Registered<PrintConfig> config_command(Topic::checking, "config",
                                             "Print a config with its overrides, and its paths absolute");

}  // namespace
}  // namespace perdure::engine
