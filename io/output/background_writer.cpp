#include "io/output/background_writer.hpp"

#include "runtime/os/failure.hpp"

namespace perdure::engine {

BackgroundWriter::BackgroundWriter(std::function<void()> task)
    : task_(std::move(task)), thread_([this] { run(); }) {}

BackgroundWriter::~BackgroundWriter() {
  {
    const std::lock_guard lock(mutex_);
    ending_ = true;
  }
  changed_.notify_all();
  thread_.join();
}

void BackgroundWriter::start() {
  check();
  {
    const std::lock_guard lock(mutex_);
    PERDURE_CHECK(!busy_);
    busy_ = true;
  }
  changed_.notify_all();
}

void BackgroundWriter::wait() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return !busy_; });
  check();
}

void BackgroundWriter::check() const {
  if (failed_) std::rethrow_exception(failure_);
}

void BackgroundWriter::run() {
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [&] { return busy_ || ending_; });
    if (!busy_) return;
    lock.unlock();
    try {
      task_();
    } catch (...) {
      failure_ = std::current_exception();
      failed_ = true;
    }
    lock.lock();
    busy_ = false;
    changed_.notify_all();
  }
}

}  // namespace perdure::engine
