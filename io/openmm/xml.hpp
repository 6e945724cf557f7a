#pragma once

// An XML file as a tree of elements with attributes. Errors name the file and the line.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace perdure::engine::openmm {

using Names = std::vector<std::string>;

class Document;

// It is valid as long as its document.
class Element {
 public:
  Element(const Document& document, std::uint32_t index) : document_(&document), index_(index) {}

  std::string_view tag() const;
  std::vector<std::string_view> attributes() const;
  std::optional<std::string_view> find(std::string_view attribute) const;
  std::string_view text(std::string_view attribute) const;
  double real(std::string_view attribute) const;
  double real_or(std::string_view attribute, double fallback) const;
  std::int64_t integer(std::string_view attribute, std::int64_t least, std::int64_t most) const;
  bool flag(std::string_view attribute) const;  // false if it is absent

  std::vector<Element> children() const;
  std::optional<Element> child(std::string_view tag) const;
  // The children, which must all have this tag, only these attributes, and no children of their own.
  std::vector<Element> rows(std::string_view tag, const Names& attributes) const;
  // The same for the child `list`; none if it is absent.
  std::vector<Element> rows(std::string_view list, std::string_view tag, const Names& attributes) const;

  // Refuses any other attribute or child, and a second child with one tag.
  void allow_only(const Names& attributes, const Names& children = {}) const;
  // Fails with the input error "system.xml:12: NonbondedForce: <why>", naming the Force that it lies in.
  [[noreturn]] void refuse(std::string_view why) const;

 private:
  const char* first_attribute() const;

  const Document* document_;
  std::uint32_t index_;
};

class Document {
 public:
  explicit Document(const std::string& path);  // which may be gzipped
  Document(const Document&) = delete;
  Document& operator=(const Document&) = delete;

  Element root() const { return {*this, 0}; }

 private:
  friend class Element;
  class Builder;

  struct Node {
    std::size_t text;  // its place in `text_`
    std::uint32_t line;
    std::uint32_t end;  // the index past its last descendant
  };

  std::string name_;
  std::vector<Node> nodes_;  // in the file's order
  std::string text_;  // for each: its tag, its attributes' names and values, and "", each ended by a NUL
};

}  // namespace perdure::engine::openmm
