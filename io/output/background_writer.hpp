#pragma once

#include <atomic>
#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>

namespace perdure::engine {

// A thread that runs one fixed task each time start() is called. Starting and waiting allocate no memory.
// Once the task has thrown, it is not run again, and every later call rethrows its exception.
class BackgroundWriter {
 public:
  explicit BackgroundWriter(std::function<void()> task);
  ~BackgroundWriter();  // lets a task that was started finish

  void start();  // only after wait()
  void wait();
  void check() const;

 private:
  void run();

  std::function<void()> task_;
  std::mutex mutex_;
  std::condition_variable changed_;
  bool busy_ = false, ending_ = false;
  std::exception_ptr failure_;  // set once, before failed_
  std::atomic<bool> failed_ = false;
  std::thread thread_;
};

}  // namespace perdure::engine
