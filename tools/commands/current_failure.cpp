#include "tools/commands/current_failure.hpp"

#include <filesystem>
#include <new>

namespace perdure::engine {

Failure current_failure() {
  try {
    throw;
  } catch (const Failure& failure) {
    return failure;
  } catch (const std::bad_alloc&) {
    return {Exit::does_not_fit, "the host ran out of memory; ask for more, or see \"perdure plan\""};
  } catch (const std::filesystem::filesystem_error& error) {
    return {Exit::io_failed, error.what()};
  } catch (const std::system_error& error) {
    if (error.code() != std::errc::resource_unavailable_try_again) return {Exit::io_failed, error.what()};
    return {Exit::does_not_fit, fmt::format("the host refused a thread or memory: {}", error.what())};
  } catch (const std::exception& error) {
    return {Exit::bug, fmt::format("unexpected failure: {}. Please report this", error.what())};
  } catch (...) {
    return {Exit::bug, "unexpected failure of an unknown kind. Please report this"};
  }
}

}  // namespace perdure::engine
