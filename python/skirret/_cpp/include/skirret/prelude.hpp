// The header that every library starts with. It is precompiled, and nearly all templates, which
// cost nothing until they are used. Our other headers are included when code names them.
#pragma once

#include "calls.hpp"
#include "entry_loop.hpp"
#include "instances.hpp"
#include "kinematics.hpp"
#include "vecops.hpp"
#include "vector_util.hpp"
