#include "runtime/ranks/communicator.hpp"

#include <algorithm>

namespace perdure::engine {

void Communicator::exchange(Messages sends, Messages receives) {
  begin_exchange(sends, receives, nullptr);
  finish_exchange();
}

std::int64_t Communicator::sum(std::int64_t value) {
  reduce({&value, 1}, Reduction::sum);
  return value;
}

std::int64_t Communicator::max(std::int64_t value) {
  reduce({&value, 1}, Reduction::max);
  return value;
}

void Communicator::all_gather(std::int64_t own, std::span<std::int64_t> all) {
  std::ranges::fill(all, 0);
  all[rank_] = own;
  reduce(all, Reduction::sum);
}

void Communicator::broadcast(void* data, std::size_t bytes) {
  for (int peer = 0; peer < size_; ++peer) sends_[peer] = {peer, data, bytes};
  const Messages all = sends_;
  leads() ? exchange(all.subspan(1), {}) : exchange({}, all.first(1));
}

void Communicator::all_to_all(std::span<const std::uint32_t> sent, std::span<std::uint32_t> received) {
  for (int peer = 0; peer < size_; ++peer) {
    sends_[peer] = {peer, const_cast<std::uint32_t*>(&sent[peer]), sizeof(std::uint32_t)};
    receives_[peer] = {peer, &received[peer], sizeof(std::uint32_t)};
  }
  exchange(sends_, receives_);
}

std::string Communicator::text_from_leader(std::string text) {
  text.resize(from_leader(text.size()));
  broadcast(text.data(), text.size());
  return text;
}

std::vector<std::string> Communicator::texts_to_leader(std::string text) {
  std::vector<std::int64_t> sizes(size_);
  all_gather(std::ssize(text), sizes);
  std::vector<std::string> texts(leads() ? size_ : 0);
  for (int peer = 0; peer < std::ssize(texts); ++peer) {
    texts[peer].resize(sizes[peer]);
    receives_[peer] = {peer, texts[peer].data(), texts[peer].size()};
  }
  const Message own{0, text.data(), text.size()};
  exchange({&own, 1}, Messages(receives_).first(texts.size()));
  return texts;
}

}  // namespace perdure::engine
