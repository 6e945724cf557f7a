#include "runtime/ranks/thread_ranks.hpp"

#include <algorithm>
#include <cstring>

#include "runtime/device/device.hpp"
#include "runtime/ranks/waiting.hpp"

namespace perdure::engine {

class ThreadRanks::Member final : public Communicator {
 public:
  Member(ThreadRanks& all, int rank) : Communicator(rank, static_cast<int>(all.posts_.size())), all_(all) {}

  void begin_exchange(Messages sends, Messages receives, Device* device) override {
    all_.posts_[rank()].sends = sends;
    add_wait(all_.meet());
    for (const Message& wanted : receives) {
      const Messages offered = all_.posts_[wanted.peer].sends;
      const auto sent = std::ranges::find(offered, rank(), &Message::peer);
      PERDURE_CHECK(sent != offered.end() && sent->bytes == wanted.bytes);
      if (device != nullptr) {
        device->copy(wanted.data, sent->data, wanted.bytes);
      } else if (wanted.bytes > 0) {
        std::memcpy(wanted.data, sent->data, wanted.bytes);
      }
    }
    if (device != nullptr) device->synchronize();
    add_wait(all_.meet());
  }

  void finish_exchange() override {}
  bool exchanges_in_background() const override { return false; }
  bool needs_host_buffers() const override { return false; }

  // Each rank takes a share of the values.
  void reduce(std::span<std::int64_t> values, Reduction reduction) override {
    all_.posts_[rank()].values = values;
    add_wait(all_.meet());
    for (std::size_t k = values.size() * rank() / size(); k < values.size() * (rank() + 1) / size(); ++k) {
      std::int64_t result = reduction == Reduction::sum ? 0 : INT64_MIN;
      for (const Post& post : all_.posts_) {
        result = reduction == Reduction::sum
                     ? static_cast<std::int64_t>(static_cast<std::uint64_t>(result) + post.values[k])
                     : std::max(result, post.values[k]);
      }
      for (const Post& post : all_.posts_) post.values[k] = result;
    }
    add_wait(all_.meet());
  }

 private:
  ThreadRanks& all_;
};

std::unique_ptr<Communicator> ThreadRanks::communicator(int rank) {
  return std::make_unique<Member>(*this, rank);
}

void ThreadRanks::abort(const Failure& failure) {
  std::call_once(aborting_, [&] {
    failure_ = failure;
    has_failure_ = true;
  });
}

double ThreadRanks::meet() {
  const std::size_t complete = (arrivals_++ / posts_.size() + 1) * posts_.size();
  const double seconds = wait_for_ranks([&] { return arrivals_ >= complete || has_failure_; });
  if (arrivals_ < complete) throw Failure(failure_.value());
  return seconds;
}

}  // namespace perdure::engine
