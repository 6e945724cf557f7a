#include "runtime/recovery/process_fault_handler.hpp"

#include <sys/syscall.h>
#include <unistd.h>

#include "runtime/os/console.hpp"
#include "runtime/os/signals.hpp"
#include "runtime/recovery/fault_handler.hpp"

namespace perdure::engine {
namespace {

thread_local FaultHandler* handler_of_thread = nullptr;

}  // namespace

ProcessFaultHandler::ProcessFaultHandler() {
  on_fatal_gpu_error([this](const FatalGpuError& error) {
    begin_exit(static_cast<int>(Exit::sticky));
    if (FaultHandler* handler = nearest()) handler->gpu_error(error, false);
    complain("error", describe(error));
  });
  on_crash([this](int signal) {
    begin_exit(128 + signal);
    if (FaultHandler* handler = nearest()) handler->crash(signal);
  });
}

ProcessFaultHandler::~ProcessFaultHandler() {
  on_crash({});
  on_fatal_gpu_error({});
}

void ProcessFaultHandler::add(FaultHandler& handler) {
  for (std::atomic<FaultHandler*>& slot : handlers_) {
    if (FaultHandler* empty = nullptr; !slot.compare_exchange_strong(empty, &handler)) continue;
    handler_of_thread = &handler;
    return;
  }
  PERDURE_CHECK(!"there is a slot for every fault handler");
}

void ProcessFaultHandler::remove(FaultHandler& handler) {
  handler_of_thread = nullptr;
  for (std::atomic<FaultHandler*>& slot : handlers_) {
    if (slot == &handler) slot = nullptr;
  }
  halt_if_exiting();  // the thread that is ending the process may still use this handler
}

void ProcessFaultHandler::begin_exit(int exit) {
  const auto thread = static_cast<int>(syscall(SYS_gettid));  // glibc 2.28 has no gettid
  if (int exiting = 0; exiting_thread_.compare_exchange_strong(exiting, thread) || exiting == thread) return;
  sleep(10);  // the first thread ends the process, unless it is stuck
  _exit(exit);
}

void ProcessFaultHandler::halt_if_exiting() const {
  while (exiting_thread_ != 0) pause();
}

// Prefers this thread's handler. A thread that writes files has none, and takes that of an open attempt.
FaultHandler* ProcessFaultHandler::nearest() const {
  FaultHandler* nearest = handler_of_thread;
  for_each([&](FaultHandler& handler) {
    if (nearest == nullptr || (handler_of_thread == nullptr && handler.is_open())) nearest = &handler;
  });
  return nearest;
}

}  // namespace perdure::engine
