#include "physics/forces/tabulated/formula.hpp"

#include <algorithm>
#include <charconv>

#include "runtime/os/failure.hpp"
#include "runtime/os/quote.hpp"
#include "runtime/settings/setting.hpp"

namespace perdure::engine::formula {
namespace {

struct Function {
  std::string_view name;
  Op op;
};

constexpr Function functions[] = {
    {"abs", Op::abs},   {"acos", Op::acos},   {"asin", Op::asin}, {"atan", Op::atan},   {"atan2", Op::atan2},
    {"cbrt", Op::cbrt}, {"cos", Op::cos},     {"cosh", Op::cosh}, {"erf", Op::erf},     {"erfc", Op::erfc},
    {"exp", Op::exp},   {"expm1", Op::expm1}, {"log", Op::log},   {"log1p", Op::log1p}, {"max", Op::max},
    {"min", Op::min},   {"pow", Op::power},   {"sin", Op::sin},   {"sinh", Op::sinh},   {"sqrt", Op::sqrt},
    {"step", Op::step}, {"tan", Op::tan},     {"tanh", Op::tanh}};

const Function* find_function(std::string_view name) {
  const auto* found = std::ranges::find(functions, name, &Function::name);
  return found == std::end(functions) ? nullptr : found;
}

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; }
bool is_space(char c) { return c == ' ' || c == '\t' || c == '\n' || c == '\r'; }
bool is_ascii(char c) { return static_cast<unsigned char>(c) < 128; }

// sum     = product {("+" | "-") product}
// product = signed {("*" | "/") signed}
// signed  = ("+" | "-") signed | atom [("^" | "**") signed]
// atom    = number | name | name "(" sum {"," sum} ")" | "(" sum ")"
class Parser {
 public:
  Parser(std::string_view text, const std::vector<std::string>& variables,
         const std::map<std::string, double>& parameters)
      : text_(text), variables_(variables), parameters_(parameters) {}

  Formula parse() {
    if (text_.size() > length_max)
      refuse(length_max, fmt::format("a formula has at most {} characters", length_max));
    sum();
    if (peek() == ')') refuse(at_, "this \")\" closes nothing");
    if (at_ < text_.size()) expected("an operator");
    return std::move(formula_);
  }

 private:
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
    formula_.instructions.push_back(instruction);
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
    while (at_ < text_.size() && (is_letter(text_[at_]) || is_digit(text_[at_]))) ++at_;
    const std::string name(text_.substr(start, at_ - start));
    peek() == '(' ? call(name, start) : value(name, start);
  }

  void close(std::size_t opening) {
    if (take(")")) return;
    if (at_ == text_.size()) refuse(opening, "this \"(\" is never closed");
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

  void call(const std::string& name, std::size_t start) {
    const Function* function = find_function(name);
    if (!function) unknown_function(name, start);
    const std::size_t opening = at_++;
    int given = 0;
    do {
      sum();
      ++given;
    } while (take(","));
    close(opening);
    const int wanted = operand_count(function->op);
    if (given != wanted) {
      refuse(start,
             fmt::format("{} takes {}, not {}", name, wanted == 1 ? "one argument" : "two arguments", given));
    }
    emit({function->op});
  }

  void value(const std::string& name, std::size_t start) {
    if (const auto found = std::ranges::find(variables_, name); found != variables_.end()) {
      return emit({Op::variable, static_cast<std::uint32_t>(found - variables_.begin())});
    }
    if (const auto found = parameters_.find(name); found != parameters_.end()) {
      formula_.parameters_used.push_back(name);
      return emit({.constant = found->second});
    }
    if (name == "pi") return emit({.constant = math::pi});
    if (find_function(name)) refuse(start, fmt::format("{0} is a function: write {0}(...)", name));
    refuse(start, "unknown name " + in_quotes(name) + suggestion(name, value_names()));
  }

  std::vector<std::string> value_names() const {
    std::vector<std::string> names = variables_;
    for (const auto& parameter : parameters_) names.push_back(parameter.first);
    names.emplace_back("pi");
    return names;
  }

  [[noreturn]] void unknown_function(const std::string& name, std::size_t start) const {
    if (std::ranges::count(value_names(), name) > 0) refuse(at_, "expected an operator; write * to multiply");
    std::vector<std::string> names;
    for (const Function& function : functions) names.emplace_back(function.name);
    refuse(start, "unknown function " + in_quotes(name) + suggestion(name == "ln" ? "log" : name, names));
  }

  [[noreturn]] void too_deep() const { refuse(at_, "the formula is nested too deeply"); }

  [[noreturn]] void expected(std::string_view what) const {
    if (at_ == text_.size()) refuse(at_, fmt::format("expected {}, but the formula ends", what));
    const char found = text_[at_];
    if (!is_ascii(found)) refuse(at_, "this character is not ASCII; retype it");
    const bool starts_value = is_letter(found) || is_digit(found) || found == '(';
    refuse(at_, fmt::format("expected {}, not {}{}", what, in_quotes({&found, 1}),
                            starts_value ? "; write * to multiply" : ""));
  }

  // Shows the text around the column on one line, a character for each byte.
  [[noreturn]] void refuse(std::size_t column, const std::string& why) const {
    constexpr std::size_t reach = 50;
    const std::size_t start = column > reach ? column - reach : 0;
    std::string shown(text_.substr(start, 2 * reach));
    for (char& c : shown) c = is_space(c) ? ' ' : c >= ' ' && c <= '~' ? c : '?';
    const std::string_view before = start > 0 ? "..." : "",
                           after = start + shown.size() < text_.size() ? "..." : "";
    refuse_input("column {}: {}\n  {}{}{}\n  {}^", column + 1, why, before, shown, after,
                 std::string(before.size() + column - start, ' '));
  }

  std::string_view text_;
  const std::vector<std::string>& variables_;
  const std::map<std::string, double>& parameters_;
  std::size_t at_ = 0;
  int nesting_ = 0, stack_size_ = 0;
  Formula formula_;
};

}  // namespace

Formula parse(std::string_view text, const std::vector<std::string>& variables,
              const std::map<std::string, double>& parameters) {
  return Parser(text, variables, parameters).parse();
}

bool mentions(std::string_view text, std::string_view name) {
  const auto is_in_word = [&](std::size_t at) {
    return at < text.size() && (is_letter(text[at]) || is_digit(text[at]));
  };
  for (std::size_t at = text.find(name); at < text.size(); at = text.find(name, at + 1)) {
    if ((at == 0 || !is_in_word(at - 1)) && !is_in_word(at + name.size())) return true;
  }
  return false;
}

}  // namespace perdure::engine::formula
