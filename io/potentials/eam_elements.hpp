#pragma once

#include <map>
#include <string>
#include <vector>

#include "io/potentials/eam_file.hpp"
#include "runtime/settings/setting.hpp"

// Which element of which potential file each type is.
namespace perdure::engine::eam {

// A type's element, and the keys that chose it.
struct TypeElement {
  const PotentialFile* file;
  std::size_t index;  // among the file's elements
  Setting force, file_setting;
  bool is_stated;     // by the key `element`
  bool has_own_file;  // under `params`

  const std::string& name() const { return file->is_funcfl() ? file->symbol : file->names[index]; }
  double mass() const { return file->masses[index]; }
};

// Checks the keys of a [[force]] of the kind "eam", and reads its files.
struct Elements {
  Elements(const Setting& force, const std::vector<std::string>& types);
  Elements(const Elements&) = delete;

  // The potential among just those elements that the types are.
  Potential potential() const;

  std::map<std::string, PotentialFile> files;
  std::vector<TypeElement> of_type;
};

}  // namespace perdure::engine::eam
