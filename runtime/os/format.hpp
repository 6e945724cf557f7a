#pragma once

// fmt::format, from the lightest header that has it.

// fmt 9 doubts that nvcc has constexpr, and then does not compile as C++20.
#ifdef __NVCC__
#define FMT_USE_CONSTEXPR 1
#endif
#include <fmt/core.h>

#if FMT_VERSION >= 110000
#include <fmt/format.h>
#endif
