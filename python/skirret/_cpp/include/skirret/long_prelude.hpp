// The prelude for code with histograms, graphs or files, whose headers take long to parse.
#pragma once

#include "prelude.hpp"
// These headers depend on the prelude, and so must follow it.
#include "directories.hpp"
#include "tmath.hpp"
