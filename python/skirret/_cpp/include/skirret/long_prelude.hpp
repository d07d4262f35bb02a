// Takes the prelude's place for code that has histograms, graphs or files, which take long to
// parse.
#pragma once

#include "prelude.hpp"
// These build on it.
#include "directories.hpp"
#include "tmath.hpp"
