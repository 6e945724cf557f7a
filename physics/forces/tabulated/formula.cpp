#include "physics/forces/tabulated/formula.hpp"

#include <algorithm>
#include <charconv>
#include <utility>

#include "physics/forces/tabulated/formula_text.hpp"
#include "physics/forces/tabulated/functions.hpp"
#include "runtime/os/failure.hpp"
#include "runtime/os/quote.hpp"

namespace perdure::engine::formula {
namespace {

// formula = sum {";" [name "=" sum]}
// sum     = product {("+" | "-") product}
// product = signed {("*" | "/") signed}
// signed  = ("+" | "-") signed | atom [("^" | "**") signed]
// atom    = number | name | name "(" sum {"," sum} ")" | "(" sum ")"
class Parser {
 public:
  Parser(std::string_view text, const std::vector<std::string>& variables,
         const std::map<std::string, double>& parameters, const Setting& tables)
      : text_(text), variables_(variables), parameters_(parameters), tables_(tables) {}

  Formula parse() {
    if (text_.size() > length_max)
      refuse(length_max, fmt::format("a formula has at most {} characters", length_max));
    definitions_ = definitions_in(text_);
    expansions_.resize(definitions_.size());
    whole_sum();
    return std::move(formula_);
  }

 private:
  // A definition is parsed when it is first used, and copied from then on.
  struct Expansion {
    bool has_begun = false;
    std::vector<Instruction> instructions;
  };

  bool is_at_end() const { return at_ == text_.size() || text_[at_] == ';'; }

  void whole_sum() {
    sum();
    if (peek() == ')') refuse(at_, "this \")\" closes nothing");
    if (!is_at_end()) expected("an operator");
  }

  char peek() {
    while (at_ < text_.size() && is_space(text_[at_])) ++at_;
    return at_ < text_.size() ? text_[at_] : '\0';
  }

  bool take(std::string_view token) {
    peek();
    const bool found = text_.substr(at_).starts_with(token);
    if (found) at_ += token.size();
    return found;
  }

  void emit(Instruction instruction) {
    stack_size_ += 1 - operand_count(instruction.op);
    if (stack_size_ > stack_max) too_deep();
    append_folded(formula_.instructions, instruction);
    if (formula_.instructions.size() > instructions_max)
      refuse(at_, fmt::format("with its definitions written out, the formula has over {} operations",
                              instructions_max));
  }

  void sum() {
    product();
    for (char sign = peek(); take("+") || take("-"); sign = peek()) {
      product();
      emit({sign == '+' ? Op::add : Op::subtract});
    }
  }

  void product() {
    signed_power();
    for (char sign = peek(); take("*") || take("/"); sign = peek()) {
      signed_power();
      emit({sign == '*' ? Op::multiply : Op::divide});
    }
  }

  void signed_power() {
    if (++nesting_ > nesting_max) too_deep();
    if (take("+")) {
      signed_power();
    } else if (take("-")) {
      signed_power();
      emit({Op::negate});
    } else {
      atom();
      if (take("^") || take("**")) {
        signed_power();
        emit({Op::power});
      }
    }
    --nesting_;
  }

  void atom() {
    const char first = peek();
    const std::size_t start = at_;
    if (is_digit(first) || first == '.') return number();
    if (take("(")) {
      sum();
      return close(start);
    }
    if (!is_letter(first)) expected("a number, a name or \"(\"");
    at_ = end_of_word(text_, at_);
    const std::string name(text_.substr(start, at_ - start));
    peek() == '(' ? call(name, start) : value(name, start);
  }

  void close(std::size_t opening) {
    if (take(")")) return;
    if (is_at_end()) refuse(opening, "this \"(\" is never closed");
    expected("an operator or \")\"");
  }

  void number() {
    double constant = 0;
    const auto [end, error] = std::from_chars(text_.data() + at_, text_.data() + text_.size(), constant);
    if (error == std::errc::result_out_of_range) refuse(at_, "this number is out of range");
    if (error != std::errc{}) expected("a number");
    emit({.constant = constant});
    at_ = end - text_.data();
  }

  // Returns their count.
  std::size_t arguments() {
    const std::size_t opening = at_++;
    std::size_t given = 0;
    do {
      sum();
      ++given;
    } while (take(","));
    close(opening);
    return given;
  }

  void call(const std::string& name, std::size_t start) {
    if (const auto table = tables_.find(name)) return look_up(*table, start);
    const Function* function = find_function(name);
    if (!function) unknown_function(name, start);
    std::vector<Instruction>& code = formula_.instructions;
    if (const std::size_t given = arguments(); given != function->arguments)
      refuse(start, fmt::format("{} takes {}, not {}", name, function->arguments_in_words(), given));
    if (function->steps.back().op == Op::periodic_length) {
      if (std::ranges::count(variables_, "z") == 0) refuse(start, "only a force on particles has " + name);
      stack_size_ -= 6;
      for (const Instruction& next : take_differences(code)) emit(next);
    }
    for (const Instruction& next : function->steps) emit(next);
  }

  void look_up(Setting entry, std::size_t start) {
    const std::string name = entry.name();
    std::vector<Instruction>& code = formula_.instructions;
    const std::size_t first = code.size(), given = arguments();
    for (std::size_t k = first; k < code.size(); ++k) {
      if (code[k].op != Op::constant) refuse(start, "a table is looked up by parameters, not by variables");
      if (entry.kind() != Setting::Kind::list) refuse(start, name + " has fewer indices than this");
      const double index = math::floor(code[k].constant + 0.5);
      if (!(index >= 0 && index < static_cast<double>(entry.list().size())))
        refuse(start, fmt::format("the index {:g} is outside {}, where it runs from 0 to {}",
                                  code[k].constant, name, std::ssize(entry.list()) - 1));
      entry = Setting(entry.list()[static_cast<std::size_t>(index)]);
    }
    if (entry.kind() == Setting::Kind::list) refuse(start, name + " has more indices than this");
    code.resize(first);
    stack_size_ -= static_cast<int>(given);
    emit({.constant = entry.real()});
  }

  void expand(std::vector<Definition>::const_iterator definition, std::size_t start) {
    Expansion& expansion = expansions_[definition - definitions_.begin()];
    for (const Instruction& next : expansion.instructions) emit(next);
    if (!expansion.instructions.empty()) return;
    if (expansion.has_begun) refuse(start, in_quotes(definition->name) + " is defined in terms of itself");
    expansion.has_begun = true;
    const std::ptrdiff_t first = std::ssize(formula_.instructions);
    const std::size_t resume = std::exchange(at_, definition->start);
    whole_sum();
    at_ = resume;
    expansion.instructions.assign(formula_.instructions.begin() + first, formula_.instructions.end());
  }

  // A definition further on hides a variable or a parameter, as in OpenMM. An earlier one does not.
  void value(const std::string& name, std::size_t start) {
    const auto later = std::ranges::find_if(
        definitions_, [&](const Definition& one) { return one.start > start && one.name == name; });
    if (later != definitions_.end()) return expand(later, start);
    if (const auto found = std::ranges::find(variables_, name); found != variables_.end()) {
      return emit({Op::variable, static_cast<std::uint32_t>(found - variables_.begin())});
    }
    if (const auto found = parameters_.find(name); found != parameters_.end()) {
      formula_.parameters_used.push_back(name);
      return emit({.constant = found->second});
    }
    if (const auto any = std::ranges::find(definitions_, name, &Definition::name); any != definitions_.end())
      return expand(any, start);
    if (name == "pi") return emit({.constant = math::pi});
    if (find_function(name)) refuse(start, fmt::format("{0} is a function: write {0}(...)", name));
    refuse(start, "unknown name " + in_quotes(name) + suggestion(name, value_names()));
  }

  std::vector<std::string> value_names() const {
    std::vector<std::string> names = variables_;
    for (const auto& parameter : parameters_) names.push_back(parameter.first);
    for (const Definition& definition : definitions_) names.emplace_back(definition.name);
    names.emplace_back("pi");
    return names;
  }

  [[noreturn]] void unknown_function(const std::string& name, std::size_t start) const {
    if (std::ranges::count(value_names(), name) > 0) refuse(at_, "expected an operator; write * to multiply");
    std::vector<std::string> names;
    for (const Setting& table : tables_.entries()) names.push_back(table.name());
    for (const Function& function : functions()) names.emplace_back(function.name);
    refuse(start, "unknown function " + in_quotes(name) + suggestion(name == "ln" ? "log" : name, names));
  }

  [[noreturn]] void too_deep() const { refuse(at_, "the formula is nested too deeply"); }

  [[noreturn]] void expected(std::string_view what) const {
    if (is_at_end()) refuse(at_, fmt::format("expected {}, but the formula ends", what));
    const char found = text_[at_];
    if (!is_ascii(found)) refuse(at_, "this character is not ASCII; retype it");
    const bool starts_value = is_letter(found) || is_digit(found) || found == '(';
    refuse(at_, fmt::format("expected {}, not {}{}", what, in_quotes({&found, 1}),
                            starts_value ? "; write * to multiply" : ""));
  }

  [[noreturn]] void refuse(std::size_t column, const std::string& why) const {
    refuse_at(text_, column, why);
  }

  std::string_view text_;
  const std::vector<std::string>& variables_;
  const std::map<std::string, double>& parameters_;
  const Setting& tables_;
  std::vector<Definition> definitions_;
  std::vector<Expansion> expansions_;
  std::size_t at_ = 0;
  int nesting_ = 0, stack_size_ = 0;
  Formula formula_;
};

}  // namespace

Formula parse(std::string_view text, const std::vector<std::string>& variables,
              const std::map<std::string, double>& parameters, const Setting& tables) {
  return Parser(text, variables, parameters, tables).parse();
}

}  // namespace perdure::engine::formula
