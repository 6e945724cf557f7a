#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace perdure::engine {

class Device;

// How the ranks that share one simulation talk: processes under MPI, or threads of one process. Rank 0 leads.
// All ranks make the same calls in the same order, each from one thread. Only those for texts allocate.
class Communicator {
 public:
  struct Message {
    int peer;
    void* data;
    std::size_t bytes;
  };
  using Messages = std::span<const Message>;
  enum class Reduction { sum, max };

  Communicator(const Communicator&) = delete;
  Communicator& operator=(const Communicator&) = delete;
  virtual ~Communicator() = default;

  int rank() const { return rank_; }
  int size() const { return size_; }
  bool leads() const { return rank_ == 0; }
  double seconds_waiting() const { return seconds_waiting_; }  // for the others and for messages

  // At most one message each way for a peer, which must expect its size. The data lie in the memory of
  // `device`, which must be idle, or on the host if that is null. They are in use until `finish_exchange`.
  virtual void begin_exchange(Messages sends, Messages receives, Device* device) = 0;
  virtual void finish_exchange() = 0;
  // Whether anything is left to wait for after `begin_exchange`.
  virtual bool exchanges_in_background() const = 0;
  // Whether the ranks' devices must bring their messages to the host.
  virtual bool needs_host_buffers() const = 0;
  // Leaves the result with every rank.
  virtual void reduce(std::span<std::int64_t> values, Reduction reduction) = 0;

  void exchange(Messages sends, Messages receives);
  std::int64_t sum(std::int64_t value);
  std::int64_t max(std::int64_t value);
  // Leaves each rank's value in `all`, by rank.
  void all_gather(std::int64_t own, std::span<std::int64_t> all);
  void meet() { sum(0); }
  // The leader's value of any plain struct.
  template <class T>
  T from_leader(T value) {
    broadcast(&value, sizeof(value));
    return value;
  }
  // Each rank tells each other one a number.
  void all_to_all(std::span<const std::uint32_t> sent, std::span<std::uint32_t> received);

  std::string text_from_leader(std::string text);
  // By rank, for the leader. The others get none.
  std::vector<std::string> texts_to_leader(std::string text);

 protected:
  Communicator(int rank, int size) : rank_(rank), size_(size), sends_(size), receives_(size) {}
  void add_wait(double seconds) { seconds_waiting_ += seconds; }

 private:
  void broadcast(void* data, std::size_t bytes);

  int rank_, size_;
  double seconds_waiting_ = 0;
  std::vector<Message> sends_, receives_;
};

}  // namespace perdure::engine
