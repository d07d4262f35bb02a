// What every library starts with. It is precompiled, and nearly all of it is templates, which cost
// nothing until they are used. Our other headers are included when code names something of theirs.
#pragma once

#include "calls.hpp"
#include "entry_loop.hpp"
#include "instances.hpp"
#include "kinematics.hpp"
#include "vecops.hpp"
#include "vector_util.hpp"
