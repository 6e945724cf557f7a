#include "tools/commands/command.hpp"

int main(int argc, char** argv) { perdure::engine::run_command_line(argc, argv); }
