#pragma once

#include "io/config/config.hpp"
#include "io/config/system_spec.hpp"
#include "io/formats/file_contents.hpp"

namespace perdure::engine {

// Takes the constraints out of a file's system if `ignore` names them, and likewise its impropers, special
// pairs and crossterms if no force is there for them.
void drop_ignored_terms(FileContents& contents, const Config& config, const SystemSpec& spec);

}  // namespace perdure::engine
