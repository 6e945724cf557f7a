#include "physics/system/system_view.hpp"
