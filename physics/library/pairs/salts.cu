#include "physics/library/pairs/born_mayer_huggins.hpp"

PERDURE_PAIR(perdure::library::BornMayerHuggins)
PERDURE_PAIR(perdure::library::Buckingham)
