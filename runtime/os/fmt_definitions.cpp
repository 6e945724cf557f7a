// The one copy of fmt's functions; Debian ships no static library of them.
#define FMT_HEADER_ONLY
#include <fmt/format.h>
