#include "io/potentials/eam_file.hpp"

#include <algorithm>

#include "io/formats/elements.hpp"
#include "io/text/line_reader.hpp"
#include "runtime/os/failure.hpp"

namespace perdure::engine::eam {
namespace {

constexpr std::int64_t points_min = 5;
constexpr std::int64_t points_max = 1'000'000;
constexpr std::int64_t elements_max = 64;
constexpr double value_max = 1e30;
// Hartree times Bohr radius, rounded as it was when the funcfl files were fitted.
constexpr double funcfl_charge_unit = 27.2 * 0.529;

struct Line {
  std::int64_t number;
  std::vector<std::string> words;
};

struct Axis {
  std::int64_t points = 0;
  double spacing = 0;
};

class Reader {
 public:
  Reader(const std::string& path, bool is_padded) : lines_(path), is_padded_(is_padded) {}

  PotentialFile read() {
    read_units();
    // A setfl file has two more comment lines, which may be blank; a funcfl file has two lines of numbers.
    std::vector<Line> head;
    while (lines_.next_with_words() && !lists_elements() && head.size() < 2) head.push_back(current());
    if (lists_elements()) {
      read_setfl();
    } else {
      read_funcfl(head);
    }
    if (has_word() && parse_real(lines_.words()[used_])) {  // words after the tables are a remark
      lines_.refuse(
          fmt::format("the tables that the header announces have ended, but the file goes on with \"{}\"",
                      printable(lines_.words()[used_])));
    }
    return std::move(file_);
  }

 private:
  void read_units() {
    if (!lines_.next()) lines_.refuse_at(1, "the file is empty");
    std::vector<std::string_view> words;
    split_words(lines_.line(), words);
    const auto tag = std::find(words.begin(), words.end(), "UNITS:");
    if (tag != words.end() && tag + 1 != words.end()) file_.units = tag[1];
  }

  Line current() { return {lines_.number(), {lines_.words().begin(), lines_.words().end()}}; }

  bool lists_elements() {
    const auto& words = lines_.words();
    return lines_.number() >= 4 && words.size() >= 2 && parse_integer(words[0]) && !parse_real(words[1]);
  }

  void read_funcfl(const std::vector<Line>& head) {
    if (head.size() < 2 || !parse_real(head[0].words[0]) || !parse_real(head[1].words[0])) {
      lines_.refuse(
          "this is no EAM file: line 4 does not list elements, as in setfl (\"2 Ni Al\"), and lines 2 and 3 "
          "are not the numbers of a funcfl header");
    }
    read_element(head[0]);
    const std::string_view symbol = element_symbol(parse_integer(head[0].words[0]).value_or(0));
    if (math::abs(file_.masses[0] / atomic_weight(symbol).value_or(-1) - 1) < 0.01) file_.symbol = symbol;
    read_grids(head[1]);
    const UniformSamples embedding = table(rho_, "the embedding energy");
    file_.charge = table(r_, "the effective charge");
    file_.potential.embedding = {embedding};
    file_.potential.density = {table(r_, "the density")};
  }

  void read_setfl() {
    const Line listing = current();
    const auto count =
        static_cast<std::size_t>(lines_.integer(listing.words[0], "the count of elements", 1, elements_max));
    std::vector<std::string>& names = file_.names = {listing.words.begin() + 1, listing.words.end()};
    if (names.size() != count)
      lines_.refuse(fmt::format("this line counts {} elements but names {}", count, names.size()));
    used_ = listing.words.size();
    read_grids(whole_line("Nrho, drho, Nr, dr and the cutoff"));

    Potential& potential = file_.potential;
    bool is_finnis_sinclair = false;
    for (const std::string& name : names) {
      if (std::count(names.begin(), names.end(), name) > 1)
        lines_.refuse_at(listing.number, fmt::format("the element {} is named twice", printable(name)));
      read_element(whole_line("the atomic number and mass of " + printable(name)));
      potential.embedding.push_back(table(rho_, "the embedding energy of " + printable(name)));
      for (std::size_t receiver = 0; receiver < count; ++receiver) {
        if (potential.density.size() == 1) is_finnis_sinclair = !is_at_element_line();
        potential.density.push_back(receiver == 0 || is_finnis_sinclair
                                        ? table(r_, "the density of " + printable(name))
                                        : potential.density.back());
      }
    }
    for (std::size_t a = 0; a < count; ++a) {
      for (std::size_t b = 0; b <= a; ++b)
        potential.r_times_phi.push_back(
            table(r_, fmt::format("the pair term {}-{}", printable(names[a]), printable(names[b]))));
    }
  }

  // As in "13 26.982 4.05 fcc", where the last two may be missing.
  bool is_at_element_line() {
    if (!has_word() || used_ != 0) return false;
    const auto& words = lines_.words();
    if (words.size() >= 4) return !parse_real(words[3]);
    return words.size() >= 2 && words[0].find_first_not_of("0123456789") == std::string_view::npos &&
           parse_real(words[1]).value_or(0) >= 1;
  }

  double number_in(const Line& line, std::size_t place, const char* what, double least, double most) const {
    if (place >= line.words.size()) lines_.refuse_at(line.number, fmt::format("this line lacks {}", what));
    const std::optional<double> value = parse_real(line.words[place]);
    if (!value || *value < least || *value > most) {
      lines_.refuse_at(line.number, fmt::format("{} must be a number from {} to {}, not \"{}\"", what, least,
                                                most, printable(line.words[place])));
    }
    return *value;
  }

  void read_element(const Line& line) {
    number_in(line, 0, "the atomic number", 0, 1000);
    file_.masses.push_back(number_in(line, 1, "the mass", 0, 1e6));
    if (line.words.size() > 4 && parse_real(line.words[3]))
      lines_.refuse_at(line.number,
                       "an element's line, as in \"29 63.55 3.615 fcc\", belongs here; is Nrho or Nr wrong?");
  }

  Axis axis_in(const Line& line, std::size_t place, const char* points, const char* spacing) const {
    const double count = number_in(line, place, points, points_min, points_max);
    if (count != math::floor(count))
      lines_.refuse_at(line.number, fmt::format("{} must be a whole number", points));
    return {static_cast<std::int64_t>(count), number_in(line, place + 1, spacing, 1e-12, 1e6)};
  }

  void read_grids(const Line& line) {
    rho_ = axis_in(line, 0, "Nrho", "drho");
    r_ = axis_in(line, 2, "Nr", "dr");
    const double cutoff = file_.potential.cutoff = number_in(line, 4, "the cutoff", 1e-6, 1e6);
    if (line.words.size() > 5)
      lines_.refuse_at(
          line.number,
          "there is more than Nrho, drho, Nr, dr and the cutoff here: a form of EAM that is not supported");
    // Some files count their rows from dr.
    if (cutoff > r_.spacing * static_cast<double>(r_.points + 1)) {
      lines_.refuse_at(line.number, fmt::format("the cutoff, {:g}, lies beyond the tables, which end at {:g}",
                                                cutoff, r_.spacing * static_cast<double>(r_.points - 1)));
    }
  }

  bool has_word() {
    if (used_ < lines_.words().size()) return true;
    used_ = 0;
    return lines_.next_with_words();
  }

  Line whole_line(const std::string& what) {
    if (!has_word()) lines_.refuse("the file ends before " + what);
    if (used_ != 0)
      lines_.refuse(
          fmt::format("a line with {} should begin before the end of this one; is Nrho or Nr wrong?", what));
    used_ = lines_.words().size();
    return current();
  }

  // Memory grows only with what is read, whatever size the header claims.
  UniformSamples table(const Axis& axis, const std::string& what) {
    UniformSamples samples{axis.spacing, {}};
    while (std::ssize(samples.values) < axis.points) {
      if (!has_word())
        lines_.refuse(fmt::format("the file ends after {} of the {} values of {}", samples.values.size(),
                                  axis.points, what));
      const double value = lines_.real(lines_.words()[used_++], what);
      if (math::abs(value) > value_max)
        lines_.refuse(fmt::format("{} is {:g}, beyond the limit of {:g}", what, value, value_max));
      samples.values.push_back(value);
    }
    if (is_padded_) used_ = lines_.words().size();
    return samples;
  }

  LineReader lines_;
  bool is_padded_;
  std::size_t used_ = 0;  // words of the current line
  Axis rho_, r_;
  PotentialFile file_;
};

}  // namespace

// A table may begin where the last one ends, or on a new line after spare values, which LAMMPS skips.
// No file with the wrong one of the two has the count of values that its header announces.
PotentialFile read_potential_file(const std::string& path) {
  try {
    return Reader(path, false).read();
  } catch (const Failure& unpadded) {
    try {
      return Reader(path, true).read();
    } catch (const Failure&) {
      throw Failure(unpadded.code(), unpadded.what());
    }
  }
}

Potential mix_funcfl(const std::vector<const PotentialFile*>& files) {
  Potential alloy;
  double spacing = files.front()->charge.spacing;
  double end = 0;
  for (const PotentialFile* file : files) {
    alloy.cutoff = std::max(alloy.cutoff, file->potential.cutoff);
    spacing = std::min(spacing, file->charge.spacing);
    end = std::max(end, file->charge.end());
  }
  spacing = std::max(spacing, end / points_max);
  const auto sampled = [&](const auto& function) {
    UniformSamples samples{spacing, {}};
    for (int k = 0; k * spacing < end + spacing / 2; ++k) samples.values.push_back(function(k * spacing));
    return samples;
  };

  for (std::size_t a = 0; a < files.size(); ++a) {
    alloy.embedding.push_back(files[a]->potential.embedding.front());
    alloy.density.insert(alloy.density.end(), files.size(), sampled(files[a]->potential.density.front()));
    for (std::size_t b = 0; b <= a; ++b) {
      alloy.r_times_phi.push_back(
          sampled([&](double r) { return funcfl_charge_unit * files[a]->charge(r) * files[b]->charge(r); }));
    }
  }
  return alloy;
}

}  // namespace perdure::engine::eam
