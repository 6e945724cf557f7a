#include "tools/engine/cli/command.hpp"

int main(int argc, char** argv) { perdure::run_command_line(argc, argv); }
