#include "physics/library/ewald/pme.hpp"

PERDURE_PAIR(perdure::library::Pme)
PERDURE_PAIR(perdure::library::LennardJonesPme)
