// The words keep to the columns of CHARMM's extended format, and a space always parts them, as NAMD's mark in
// the first line promises.

#include <algorithm>

#include "io/formats/atom_labels.hpp"
#include "io/formats/writers.hpp"

namespace perdure::engine {
namespace {

std::string word_of(std::span<const char> field) {
  std::string word(text_of(field));
  std::ranges::replace(word, ' ', '_');
  return word.empty() ? "X" : word;
}

// A force field may have several terms on the same atoms.
std::vector<std::uint32_t> distinct_members(const Topology& topology, std::size_t kind) {
  const std::vector<std::uint32_t>& members = topology[kind].members;
  const std::size_t size = term_sizes[kind];
  std::vector<std::array<std::uint32_t, 4>> terms(members.size() / size);
  for (std::size_t k = 0; k < members.size(); ++k) terms[k / size][k % size] = members[k];
  std::ranges::sort(terms);
  terms.erase(std::unique(terms.begin(), terms.end()), terms.end());
  std::vector<std::uint32_t> distinct;
  for (const auto& term : terms) distinct.insert(distinct.end(), term.begin(), term.begin() + size);
  return distinct;
}

class PsfWriter final : public FrameSink {
 public:
  explicit PsfWriter(const files::Path& path) : out_(path) {}

  void add(const FileContents& frame) override {
    const Topology& topology = frame.system.topology;
    out_.print("PSF EXT NAMD\n\n{:10} !NTITLE\n REMARKS from Perdure\n", 1);
    write_atoms(frame);
    std::vector<std::uint32_t> ends;
    for (const std::vector<Link>& links : {chemical_bonds(topology), site_links(topology)}) {
      for (const Link& link : links) ends.insert(ends.end(), link.begin(), link.end());
    }
    write_terms("NBOND: bonds", ends, 2);
    write_terms("NTHETA: angles", distinct_members(topology, term_kind::angles), 3);
    write_terms("NPHI: dihedrals", distinct_members(topology, term_kind::dihedrals), 4);
    write_terms("NIMPHI: impropers", distinct_members(topology, term_kind::impropers), 4);
    for (const char* title : {"NDON: donors", "NACC: acceptors", "NNB"}) write_terms(title, {}, 1);
  }

  void publish(const DraftCheck& check) override { out_.publish(check); }

 private:
  void write_atoms(const FileContents& frame) {
    const Configuration& system = frame.system;
    const std::vector<AtomLabel> labels = labels_of(frame, WholeMolecules(system));
    const std::vector<std::string> types = one_word_names(system.type_names, false);
    out_.print("\n{:10} !NATOM\n", system.size());
    for (std::size_t i = 0; i < system.size(); ++i) {
      const AtomLabel& label = labels[i];
      out_.print("{:10} {:8} {:8} {:8} {:8} {:6} {:13.8f} {:13.6f} {:7}\n", i + 1, word_of(label.chain),
                 fmt::format("{}{}", label.residue_number, text_of({&label.insertion_code, 1})),
                 word_of(label.residue_name), word_of(label.name), types[system.types[i]],
                 system.charges.empty() ? 0 : system.charges[i], system.masses[i], 0);
    }
  }

  void write_terms(const char* title, const std::vector<std::uint32_t>& members, std::size_t size) {
    const std::size_t per_line = size == 3 ? 9 : 8;
    out_.print("\n{:10} !{}\n", members.size() / size, title);
    for (std::size_t k = 0; k < members.size(); ++k)
      out_.print("{}{:10}", k > 0 && k % per_line == 0 ? "\n" : "", members[k] + 1);
    out_.print("\n");
  }

  TextOutput out_;
};

}  // namespace

std::unique_ptr<FrameSink> open_psf_export(const files::Path& path) {
  return std::make_unique<PsfWriter>(path);
}

}  // namespace perdure::engine
