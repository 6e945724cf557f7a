#include "io/storage/seal.hpp"

#include <sstream>

#include "io/storage/integrity.hpp"

namespace perdure::engine {
namespace {

constexpr std::string_view hash_key = "xxh3-128 ";

struct SealFields {
  int version = 0;
  std::uint64_t bytes = 0;
  std::vector<Extent> unsealed;
};

// Lines that a later version adds are skipped.
SealFields parse(const std::string& text) {
  SealFields fields;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    std::istringstream words(line);
    std::string key;
    words >> key;
    if (key == "version") words >> fields.version;
    if (key == "bytes") words >> fields.bytes;
    if (key == "unsealed") {
      Extent& extent = fields.unsealed.emplace_back();
      words >> extent.offset >> extent.bytes;
    }
  }
  return fields;
}

std::string seal_block_of(const files::File& file) {
  std::string block(seal_bytes, '\0');
  read_expected(file, 0, as_writable_bytes(std::span(block)));
  return block;
}

// The whole block: `text`, the hash of that and of the file, and zeros.
std::string block_for(const files::File& file, const std::string& text, const SealFields& fields) {
  Hasher hasher;
  hasher.add(as_bytes(std::span(text)));
  std::uint64_t from = seal_bytes;
  for (const Extent& extent : fields.unsealed) {
    if (extent.offset < from || extent.offset > fields.bytes || extent.bytes > fields.bytes - extent.offset) {
      throw Damaged(file.path(), "its seal makes no sense");
    }
    hasher.add(file, {from, extent.offset - from});
    from = extent.end();
  }
  hasher.add(file, {from, fields.bytes - from});
  std::string block = fmt::format("{}{}{}\n", text, hash_key, hasher.hex());
  block.resize(std::max(block.size(), seal_bytes));
  return block;
}

}  // namespace

void write_seal(files::File& file, SealKind kind, const std::vector<Extent>& unsealed) {
  const SealFields fields{kind.version, file.size(), unsealed};
  std::string text = fmt::format("perdure {}\nversion {}\nbytes {}\n", kind.name, kind.version, fields.bytes);
  for (const Extent& extent : unsealed) text += fmt::format("unsealed {} {}\n", extent.offset, extent.bytes);
  const std::string block = block_for(file, text, fields);
  PERDURE_CHECK(block.size() == seal_bytes);
  file.write_at(0, block);
}

std::vector<Extent> check_seal(const files::File& file, SealKind kind) {
  const std::string block = seal_block_of(file);
  if (!block.starts_with(fmt::format("perdure {}\n", kind.name))) {
    throw Damaged(file.path(), fmt::format("it does not begin as a Perdure {} does", kind.name));
  }
  const std::string text = block.substr(0, block.find(hash_key));
  const SealFields fields = parse(text);
  if (const std::uint64_t size = file.size(); size != fields.bytes) {
    throw Damaged(file.path(), fmt::format("it has {} bytes, and its seal says {}", size, fields.bytes));
  }
  if (block != block_for(file, text, fields)) throw Damaged(file.path(), "its checksum does not match");
  if (fields.version > kind.version) {
    fail(Exit::no_usable_checkpoint,
         "{} has format version {}, and this Perdure reads up to {}: use a newer one", file.path().string(),
         fields.version, kind.version);
  }
  return fields.unsealed;
}

int sealed_version(const files::File& file) { return parse(seal_block_of(file)).version; }

}  // namespace perdure::engine
