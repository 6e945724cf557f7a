#include "runtime/attempt/inquest.hpp"

#include <unistd.h>

#include "runtime/attempt/console.hpp"
#include "runtime/attempt/coroner.hpp"
#include "runtime/attempt/signals.hpp"

namespace perdure {
namespace {

thread_local Coroner* coroner_of_thread = nullptr;

}  // namespace

Inquest::Inquest() {
  on_fatal_gpu_error([this](const FatalGpuError& error) {
    open(static_cast<int>(Exit::sticky));
    if (Coroner* coroner = nearest()) coroner->gpu_error(error, false);
    complain("error", describe(error));
  });
  on_crash([this](int signal) {
    open(128 + signal);
    if (Coroner* coroner = nearest()) coroner->crash(signal);
  });
}

Inquest::~Inquest() {
  on_crash({});
  on_fatal_gpu_error({});
}

void Inquest::enrol(Coroner& coroner) {
  for (std::atomic<Coroner*>& seat : coroners_) {
    if (Coroner* nobody = nullptr; !seat.compare_exchange_strong(nobody, &coroner)) continue;
    coroner_of_thread = &coroner;
    return;
  }
  PERDURE_CHECK(!"there is a seat for every coroner");
}

void Inquest::leave(Coroner& coroner) {
  coroner_of_thread = nullptr;
  for (std::atomic<Coroner*>& seat : coroners_) {
    if (seat == &coroner) seat = nullptr;
  }
  halt_if_open();  // its opener may have seen this coroner just now
}

void Inquest::open(int exit) {
  if (int opener = 0; opened_by_.compare_exchange_strong(opener, gettid()) || opener == gettid()) return;
  sleep(10);  // the opener ends the process, unless it is stuck
  _exit(exit);
}

void Inquest::halt_if_open() const {
  while (opened_by_ != 0) pause();
}

// A writer's thread has no coroner of its own.
Coroner* Inquest::nearest() const {
  Coroner* nearest = coroner_of_thread;
  for_each([&](Coroner& coroner) {
    if (nearest == nullptr || (coroner_of_thread == nullptr && coroner.is_open())) nearest = &coroner;
  });
  return nearest;
}

}  // namespace perdure
