#include "io/openmm/xml.hpp"

#include <expat.h>

#include <algorithm>
#include <cstring>
#include <exception>
#include <memory>

#include "io/text/line_reader.hpp"
#include "runtime/os/failure.hpp"

namespace perdure::engine::openmm {
namespace {

constexpr std::size_t depth_max = 32;

const char* after(const char* text) { return text + std::strlen(text) + 1; }

}  // namespace

class Document::Builder {
 public:
  Builder(Document& document, const std::string& path)
      : document_(document), reader_(path), parser_(XML_ParserCreate(nullptr), XML_ParserFree) {
    if (!parser_) throw std::bad_alloc();
    document_.name_ = reader_.name();
    XML_SetUserData(parser_.get(), this);
    XML_SetElementHandler(
        parser_.get(),
        [](void* self, const char* tag, const char** attributes) {
          guarded(self, [&](Builder& builder) { builder.open(tag, attributes); });
        },
        [](void* self, const char*) { guarded(self, [](Builder& builder) { builder.close(); }); });
    // Its entities could stand for other files, or for gigabytes.
    XML_SetStartDoctypeDeclHandler(parser_.get(), [](void* self, const char*, const char*, const char*, int) {
      guarded(self, [](Builder& builder) { builder.refuse("OpenMM's files have no DOCTYPE"); });
    });
  }

  void read() {
    std::string_view block = reader_.next_block();
    // XML allows nothing before its declaration, but pasted text often has an empty line there.
    const std::size_t start = block.find_first_not_of(" \t\r\n");
    if (start != std::string_view::npos) {
      skipped_lines_ = std::ranges::count(block.substr(0, start), '\n');
      block.remove_prefix(start);
    }
    for (; !block.empty(); block = reader_.next_block()) parse(block);
    parse("");
  }

 private:
  // No exception may pass through expat, which is C.
  template <class Work>
  static void guarded(void* self, Work work) {
    auto& builder = *static_cast<Builder*>(self);
    try {
      if (!builder.error_) work(builder);
    } catch (...) {
      builder.error_ = std::current_exception();
      XML_StopParser(builder.parser_.get(), XML_FALSE);
    }
  }

  void parse(std::string_view block) {
    const auto status =
        XML_Parse(parser_.get(), block.data(), static_cast<int>(block.size()), block.empty() ? 1 : 0);
    if (error_) std::rethrow_exception(error_);
    if (status == XML_STATUS_OK) return;
    if (block.empty() && !open_.empty()) refuse("the file is cut short");
    refuse(fmt::format("not valid XML: {}", XML_ErrorString(XML_GetErrorCode(parser_.get()))));
  }

  void open(const char* tag, const char** attributes) {
    if (open_.size() == depth_max) refuse(fmt::format("elements are nested more than {} deep", depth_max));
    if (document_.nodes_.size() == UINT32_MAX) refuse("the file has too many elements");
    open_.push_back(document_.nodes_.size());
    std::string& text = document_.text_;
    document_.nodes_.push_back({text.size(), static_cast<std::uint32_t>(line()), 0});
    text.append(tag, after(tag));
    for (; *attributes != nullptr; ++attributes) text.append(*attributes, after(*attributes));
    text += '\0';
  }

  void close() {
    document_.nodes_[open_.back()].end = static_cast<std::uint32_t>(document_.nodes_.size());
    open_.pop_back();
  }

  std::int64_t line() const {
    return skipped_lines_ + static_cast<std::int64_t>(XML_GetCurrentLineNumber(parser_.get()));
  }
  [[noreturn]] void refuse(std::string_view why) const { reader_.refuse_at(line(), why); }

  Document& document_;
  LineReader reader_;
  std::unique_ptr<XML_ParserStruct, void (*)(XML_Parser)> parser_;
  std::vector<std::size_t> open_;
  std::int64_t skipped_lines_ = 0;
  std::exception_ptr error_;
};

Document::Document(const std::string& path) { Builder(*this, path).read(); }

std::string_view Element::tag() const { return &document_->text_[document_->nodes_[index_].text]; }

const char* Element::first_attribute() const {
  return after(&document_->text_[document_->nodes_[index_].text]);
}

std::vector<std::string_view> Element::attributes() const {
  std::vector<std::string_view> names;
  for (const char* name = first_attribute(); *name != 0; name = after(after(name))) names.emplace_back(name);
  return names;
}

std::optional<std::string_view> Element::find(std::string_view attribute) const {
  for (const char* name = first_attribute(); *name != 0; name = after(after(name))) {
    if (name == attribute) return after(name);
  }
  return std::nullopt;
}

std::string_view Element::text(std::string_view attribute) const {
  const auto value = find(attribute);
  if (!value) refuse(fmt::format("<{}> lacks the attribute {}", printable(tag()), in_quotes(attribute)));
  return *value;
}

double Element::real(std::string_view attribute) const {
  const auto value = parse_real(trimmed(text(attribute)));
  if (!value)
    refuse(fmt::format("{} must be a finite number, but is {}", printable(attribute),
                       in_quotes(text(attribute))));
  return *value;
}

double Element::real_or(std::string_view attribute, double fallback) const {
  return find(attribute) ? real(attribute) : fallback;
}

std::int64_t Element::integer(std::string_view attribute, std::int64_t least, std::int64_t most) const {
  const auto value = parse_integer(trimmed(text(attribute)));
  if (!value || *value < least || *value > most) {
    refuse(fmt::format("{} must be a whole number from {} to {}, but is {}", attribute, least, most,
                       in_quotes(text(attribute))));
  }
  return *value;
}

bool Element::flag(std::string_view attribute) const {
  return find(attribute) && integer(attribute, 0, 1) == 1;
}

std::vector<Element> Element::children() const {
  const auto& nodes = document_->nodes_;
  std::vector<Element> found;
  for (std::uint32_t index = index_ + 1; index < nodes[index_].end; index = nodes[index].end)
    found.emplace_back(*document_, index);
  return found;
}

std::optional<Element> Element::child(std::string_view tag) const {
  for (const Element& one : children()) {
    if (one.tag() == tag) return one;
  }
  return std::nullopt;
}

std::vector<Element> Element::rows(std::string_view tag, const Names& attributes) const {
  std::vector<Element> found = children();
  for (const Element& row : found) {
    if (row.tag() != tag) row.refuse(fmt::format("expected <{}>, found <{}>", tag, printable(row.tag())));
    row.allow_only(attributes);
  }
  return found;
}

std::vector<Element> Element::rows(std::string_view list, std::string_view tag,
                                   const Names& attributes) const {
  const auto parent = child(list);
  return parent ? parent->rows(tag, attributes) : std::vector<Element>();
}

void Element::allow_only(const Names& attributes, const Names& children) const {
  for (const char* name = first_attribute(); *name != 0; name = after(after(name))) {
    if (std::ranges::find(attributes, std::string_view(name)) == attributes.end())
      refuse(fmt::format("the attribute {} of <{}> is not supported", in_quotes(name), printable(tag())));
  }
  for (const Element& one : this->children()) {
    if (std::ranges::find(children, one.tag()) == children.end())
      one.refuse(fmt::format("<{}> is not supported in <{}>", printable(one.tag()), printable(tag())));
    if (child(one.tag())->index_ != one.index_) one.refuse(fmt::format("there is a second <{}>", one.tag()));
  }
}

void Element::refuse(std::string_view why) const {
  std::string force;
  for (std::uint32_t index = 0; index <= index_; ++index) {
    const Element outer(*document_, index);
    if (document_->nodes_[index].end <= index_ || outer.tag() != "Force") continue;
    const std::string_view type = outer.find("type").value_or("Force"),
                           name = outer.find("name").value_or(type);
    force = printable(type) + (name == type ? "" : " " + in_quotes(name)) + ": ";
  }
  refuse_input("{}:{}: {}{}", document_->name_, document_->nodes_[index_].line, force, why);
}

}  // namespace perdure::engine::openmm
