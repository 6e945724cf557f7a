#pragma once

#include <array>
#include <string>
#include <string_view>

namespace perdure::engine {

// Text that travels between ranks as plain bytes. It is cut short if need be.
template <std::size_t size>
struct ShortText {
  std::array<char, size> letters{};

  ShortText() = default;
  ShortText(std::string_view text) { text.copy(letters.data(), size - 1); }
  ShortText(const std::string& text) : ShortText(std::string_view(text)) {}
  const char* c_str() const { return letters.data(); }
};

// Where a rank runs.
struct RankPlace {
  int rank = 0, pid = 0;
  ShortText<256> host, node;  // the second is Slurm's name for it, if any
  ShortText<128> device, uuid;
  int gpu_index = 0, gpus = 0;  // among those that it may use
};

}  // namespace perdure::engine
