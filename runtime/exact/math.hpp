#pragma once

#include "runtime/exact/basic_math.hpp"

// Not yet exact: these forward to the platform until the project's own set replaces them.
namespace perdure::math {
HD float exp(float x) { return ::expf(x); }
HD double exp(double x) { return ::exp(x); }
HD float log(float x) { return ::logf(x); }
HD double log(double x) { return ::log(x); }
HD float sin(float x) { return ::sinf(x); }
HD float cos(float x) { return ::cosf(x); }
HD float atan2(float y, float x) { return ::atan2f(y, x); }
HD double pow(double x, double y) { return ::pow(x, y); }
HD double cbrt(double x) { return ::cbrt(x); }
}  // namespace perdure::math
