#include <algorithm>
#include <numbers>

#include "io/formats/atom_labels.hpp"
#include "io/formats/writers.hpp"
#include "io/text/line_reader.hpp"
#include "runtime/exact/math.hpp"

namespace perdure::engine {
namespace {

constexpr std::size_t serial_limit = 100000;
constexpr std::int32_t residue_limit = 10000;

// A large number gives up decimals, to stay in its columns.
std::string in_columns(double value, std::size_t width) {
  for (int decimals = 3; decimals >= 0; --decimals) {
    std::string text = fmt::format("{:{}.{}f}", value, width, decimals);
    if (text.size() == width) return text;
  }
  fail(Exit::bad_input, "the length {:g} is too large for a PDB file; export to XYZ", value);
}

class PdbWriter final : public FrameSink {
 public:
  PdbWriter(const files::Path& path, bool has_models) : out_(path), has_models_(has_models) {}

  void add(const FileContents& frame) override {
    if (!molecules_) {
      molecules_.emplace(frame.system);
      labels_ = labels_of(frame, *molecules_);
      if (labels_.size() < serial_limit) bonds_ = chemical_bonds(frame.system.topology);
    }
    if (has_models_) out_.print("MODEL {:>8}\n", ++models_);
    if (const auto cell = cell_shape(frame.system.box)) write_cell(*cell);
    const std::vector<Vec3d> positions = molecules_->positions(frame.system);
    for (std::size_t i = 0; i < positions.size(); ++i) write_atom(i, positions[i]);
    if (has_models_) out_.print("ENDMDL\n");
  }

  void publish(const DraftCheck& check) override {
    for (std::size_t k = 0, count = bonds_.size(); k < count; ++k)
      bonds_.push_back({bonds_[k][1], bonds_[k][0]});
    std::ranges::sort(bonds_);
    for (std::size_t k = 0; k < bonds_.size();) {
      const std::uint32_t atom = bonds_[k][0];
      out_.print("CONECT{:5}", atom + 1);
      for (int column = 0; column < 4 && k < bonds_.size() && bonds_[k][0] == atom; ++column)
        out_.print("{:5}", bonds_[k++][1] + 1);
      out_.print("\n");
    }
    out_.print("END\n");
    out_.publish(check);
  }

 private:
  void write_cell(const CellShape& cell) {
    out_.print("CRYST1");
    for (int axis = 0; axis < 3; ++axis) out_.print("{}", in_columns(cell.edges[axis], 9));
    for (int axis = 0; axis < 3; ++axis)
      out_.print("{:7.2f}", math::acos(cell.cosines[axis]) * (180 / std::numbers::pi));
    out_.print(" P 1           1\n");
  }

  // Numbers that outgrow their columns start again at 0, as with GROMACS.
  void write_atom(std::size_t i, Vec3d position) {
    const AtomLabel& label = labels_[i];
    const std::string_view chain = text_of(label.chain);
    out_.print("{:6}{:5} {} {:<4}{}{:4}{}   {}{}{}  1.00  0.00      {:<4}{:>2}\n",
               label.is_hetero != 0 ? "HETATM" : "ATOM", (i + 1) % serial_limit,
               std::string_view(label.name, sizeof label.name),
               fmt::format("{:>3}", text_of(label.residue_name)), label.chain[0],
               label.residue_number % (label.residue_number < 0 ? residue_limit / 10 : residue_limit),
               label.insertion_code, in_columns(position.x, 8), in_columns(position.y, 8),
               in_columns(position.z, 8), chain.size() > 1 ? chain : "", text_of(label.element));
  }

  TextOutput out_;
  bool has_models_;
  std::int64_t models_ = 0;
  std::optional<WholeMolecules> molecules_;
  std::vector<AtomLabel> labels_;
  std::vector<Link> bonds_;
};

}  // namespace

std::unique_ptr<FrameSink> open_pdb_export(const files::Path& path, bool has_several_frames) {
  return std::make_unique<PdbWriter>(path, has_several_frames);
}

bool pdb_has_several_frames(const std::string& path) {
  LineReader reader(path);
  return reader.next() && reader.line().starts_with("MODEL");
}

}  // namespace perdure::engine
