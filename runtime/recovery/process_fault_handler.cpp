#include "runtime/recovery/process_fault_handler.hpp"

#include <unistd.h>

#include "runtime/os/console.hpp"
#include "runtime/os/signals.hpp"
#include "runtime/recovery/fault_handler.hpp"

namespace perdure::engine {
namespace {

thread_local FaultHandler* coroner_of_thread = nullptr;

}  // namespace

ProcessFaultHandler::ProcessFaultHandler() {
  on_fatal_gpu_error([this](const FatalGpuError& error) {
    open(static_cast<int>(Exit::sticky));
    if (FaultHandler* coroner = nearest()) coroner->gpu_error(error, false);
    complain("error", describe(error));
  });
  on_crash([this](int signal) {
    open(128 + signal);
    if (FaultHandler* coroner = nearest()) coroner->crash(signal);
  });
}

ProcessFaultHandler::~ProcessFaultHandler() {
  on_crash({});
  on_fatal_gpu_error({});
}

void ProcessFaultHandler::enrol(FaultHandler& coroner) {
  for (std::atomic<FaultHandler*>& seat : coroners_) {
    if (FaultHandler* nobody = nullptr; !seat.compare_exchange_strong(nobody, &coroner)) continue;
    coroner_of_thread = &coroner;
    return;
  }
  PERDURE_CHECK(!"there is a seat for every coroner");
}

void ProcessFaultHandler::leave(FaultHandler& coroner) {
  coroner_of_thread = nullptr;
  for (std::atomic<FaultHandler*>& seat : coroners_) {
    if (seat == &coroner) seat = nullptr;
  }
  halt_if_open();  // its opener may have seen this coroner just now
}

void ProcessFaultHandler::open(int exit) {
  if (int opener = 0; opened_by_.compare_exchange_strong(opener, gettid()) || opener == gettid()) return;
  sleep(10);  // the opener ends the process, unless it is stuck
  _exit(exit);
}

void ProcessFaultHandler::halt_if_open() const {
  while (opened_by_ != 0) pause();
}

// A writer's thread has no coroner of its own.
FaultHandler* ProcessFaultHandler::nearest() const {
  FaultHandler* nearest = coroner_of_thread;
  for_each([&](FaultHandler& coroner) {
    if (nearest == nullptr || (coroner_of_thread == nullptr && coroner.is_open())) nearest = &coroner;
  });
  return nearest;
}

}  // namespace perdure::engine
