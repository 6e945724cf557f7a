#include "physics/library/pairs/lj.hpp"

PERDURE_PAIR(perdure::library::LennardJones)
