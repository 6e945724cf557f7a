#include "io/storage/seal.hpp"

#include <sstream>

#include "io/storage/integrity.hpp"

namespace perdure::engine {
namespace {

constexpr std::string_view hash_key = "xxh3-128 ";

struct Claims {
  int version = 0;
  std::uint64_t bytes = 0;
  std::vector<Extent> unsealed;
};

// Lines that a later version adds are passed over.
Claims parse(const std::string& text) {
  Claims claims;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    std::istringstream words(line);
    std::string key;
    words >> key;
    if (key == "version") words >> claims.version;
    if (key == "bytes") words >> claims.bytes;
    if (key == "unsealed") {
      Extent& extent = claims.unsealed.emplace_back();
      words >> extent.offset >> extent.bytes;
    }
  }
  return claims;
}

std::string seal_block_of(const files::File& file) {
  std::string block(seal_bytes, '\0');
  read_expected(file, 0, as_writable_bytes(std::span(block)));
  return block;
}

// The whole block: `text`, the hash of that and of the file, and zeros.
std::string block_for(const files::File& file, const std::string& text, const Claims& claims) {
  Hasher hasher;
  hasher.add(as_bytes(std::span(text)));
  std::uint64_t from = seal_bytes;
  for (const Extent& extent : claims.unsealed) {
    if (extent.offset < from || extent.offset > claims.bytes || extent.bytes > claims.bytes - extent.offset) {
      throw Damaged(file.path(), "its seal makes no sense");
    }
    hasher.add(file, {from, extent.offset - from});
    from = extent.end();
  }
  hasher.add(file, {from, claims.bytes - from});
  std::string block = fmt::format("{}{}{}\n", text, hash_key, hasher.hex());
  block.resize(std::max(block.size(), seal_bytes));
  return block;
}

}  // namespace

void write_seal(files::File& file, SealKind kind, const std::vector<Extent>& unsealed) {
  const Claims claims{kind.version, file.size(), unsealed};
  std::string text = fmt::format("perdure {}\nversion {}\nbytes {}\n", kind.name, kind.version, claims.bytes);
  for (const Extent& extent : unsealed) text += fmt::format("unsealed {} {}\n", extent.offset, extent.bytes);
  const std::string block = block_for(file, text, claims);
  PERDURE_CHECK(block.size() == seal_bytes);
  file.write_at(0, block);
}

std::vector<Extent> check_seal(const files::File& file, SealKind kind) {
  const std::string block = seal_block_of(file);
  if (!block.starts_with(fmt::format("perdure {}\n", kind.name))) {
    throw Damaged(file.path(), fmt::format("it does not begin as a Perdure {} does", kind.name));
  }
  const std::string text = block.substr(0, block.find(hash_key));
  const Claims claims = parse(text);
  if (const std::uint64_t size = file.size(); size != claims.bytes) {
    throw Damaged(file.path(), fmt::format("it has {} bytes, and its seal says {}", size, claims.bytes));
  }
  if (block != block_for(file, text, claims)) throw Damaged(file.path(), "its checksum does not match");
  if (claims.version > kind.version) {
    fail(Exit::no_usable_checkpoint,
         "{} has format version {}, and this Perdure reads up to {}: use a newer one", file.path().string(),
         claims.version, kind.version);
  }
  return claims.unsealed;
}

int sealed_version(const files::File& file) { return parse(seal_block_of(file)).version; }

}  // namespace perdure::engine
