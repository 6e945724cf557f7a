#pragma once

#include <cstddef>
#include <cstdint>

#include "runtime/exact/hd.hpp"

namespace perdure::engine {

// Memory in which running kernels leave numbered messages for the host. It holds the latest few.
struct Mailbox {
  static constexpr std::size_t slots = 8, words = 4;
  struct Message {
    std::uint32_t parts[words];
  };

  // The high half of each word is the message's ticket, so the words may arrive in any order.
  std::uint64_t slot[slots][words];

  HD void post(std::uint32_t ticket, const Message& message) volatile {
    for (std::size_t k = 0; k < words; ++k)
      slot[ticket % slots][k] = std::uint64_t{ticket} << 32 | message.parts[k];
  }

  // False unless all of that ticket's message is there.
  bool read(std::uint32_t ticket, Message& message) const volatile {
    for (std::size_t k = 0; k < words; ++k) {
      const std::uint64_t word = slot[ticket % slots][k];
      if (word >> 32 != ticket) return false;
      message.parts[k] = static_cast<std::uint32_t>(word);
    }
    return true;
  }
};

}  // namespace perdure::engine
