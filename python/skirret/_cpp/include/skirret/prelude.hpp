// What every library starts with. Our other headers are included when code names something of
// theirs.
#pragma once

#include "extras.hpp"
#include "kinematics.hpp"
#include "start.hpp"
#include "steps.hpp"
#include "vecops.hpp"
#include "vector_util.hpp"
