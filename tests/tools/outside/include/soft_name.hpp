#pragma once

inline constexpr auto soft_name = "soft_test";
