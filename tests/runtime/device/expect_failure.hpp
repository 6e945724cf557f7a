#pragma once

#include <gtest/gtest.h>

#include <functional>

#include "runtime/os/failure.hpp"

namespace perdure::engine {

inline void expect_failure(const std::function<void()>& action, Exit code, const std::string& words) {
  try {
    action();
    ADD_FAILURE() << "nothing failed; expected: " << words;
  } catch (const Failure& failure) {
    EXPECT_EQ(failure.code(), code) << failure.what();
    EXPECT_PRED_FORMAT2(testing::IsSubstring, words, failure.what());
  }
}

}  // namespace perdure::engine
