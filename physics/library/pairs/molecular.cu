#include "physics/library/pairs/mie.hpp"
#include "physics/library/pairs/morse.hpp"
#include "physics/library/pairs/wca.hpp"
#include "physics/library/pairs/yukawa.hpp"

PERDURE_PAIR(perdure::library::Wca)
PERDURE_PAIR(perdure::library::Mie)
PERDURE_PAIR(perdure::library::Morse)
PERDURE_PAIR(perdure::library::Yukawa)
