#pragma once

#include <string>
#include <string_view>

#include "io/formats/file_contents.hpp"

// What a line of free text says of a system, in the words of LAMMPS: "units = metal, boundary = p p f".
namespace perdure::engine {

// Takes the step, the units, the dimensions and the boundaries, as far as they are there.
void read_title(std::string_view title, FileContents& contents);

// ", units = metal, boundary = p p f"
std::string title_ending(const FileContents& contents);

// The name of a unit system as a config has it, or nothing for another word. "lj" is "reduced".
std::string units_named(std::string_view word);

}  // namespace perdure::engine
