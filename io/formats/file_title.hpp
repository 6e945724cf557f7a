#pragma once

// Reads and writes the facts in a file's title line, in the words of LAMMPS:
// "units = metal, boundary = p p f".

#include <string>
#include <string_view>

#include "io/formats/file_contents.hpp"

namespace perdure::engine {

// Reads whichever of the step, the units, the dimensions and the boundaries the title has.
void read_title(std::string_view title, FileContents& contents);

// The end of a title, such as ", units = metal, boundary = p p f".
std::string title_ending(const FileContents& contents);

// The name of a unit system as a config has it, or nothing for another word. "lj" is "reduced".
std::string units_named(std::string_view word);

}  // namespace perdure::engine
