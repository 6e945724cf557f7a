#include "runtime/failure.hpp"
