#include "physics/library/pairs/lj_force_switch.hpp"
#include "physics/library/pairs/reaction_field.hpp"

PERDURE_PAIR(perdure::library::LennardJonesForceSwitch)
PERDURE_PAIR(perdure::library::ReactionField)
