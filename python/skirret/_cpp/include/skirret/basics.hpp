// The includes, typedefs and macros that all code may assume, as in ROOT's interpreter.
#pragma once

#include <math.h>
#include <stdlib.h>

#include <algorithm>
#include <array>
#include <cassert>
#include <cfloat>
#include <climits>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <limits>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <typeinfo>
#include <utility>
#include <vector>

#include "runtime.hpp"

using namespace std;

using Bool_t = bool;
using Char_t = char;
using UChar_t = unsigned char;
using Short_t = short;
using UShort_t = unsigned short;
using Int_t = int;
using UInt_t = unsigned;
using Long_t = long;
using ULong_t = unsigned long;
using Long64_t = long long;
using ULong64_t = unsigned long long;
using Float_t = float;
using Float16_t = float;
using Double_t = double;
using Double32_t = double;
using Size_t = float;
using Option_t = const char;

constexpr bool kTRUE = true;
constexpr bool kFALSE = false;

#define R__ASSERT(condition) \
    ((condition) ? void() : throw std::runtime_error(#condition " is false"))

// Users' headers test these macros to tell which ROOT is reading them.
#define __CLING__ 1
#define ROOT_VERSION(major, minor, patch) (((major) << 16) + ((minor) << 8) + (patch))
#define ROOT_VERSION_CODE ROOT_VERSION(6, 40, 0)

// No class needs a dictionary, so these expand to nothing.
#define ClassDef(...)
#define ClassDefOverride(...)
#define ClassDefNV(...)
#define ClassImp(...)

// Declared here so that `using namespace` always compiles for them.
namespace ROOT {
namespace Math {}
namespace RDF {}
namespace VecOps {}
}  // namespace ROOT

namespace skirret::detail {

// Variables in this namespace do not count as state: no call's result depends on an earlier call.
namespace scratch {}

// `out_of_bounds_item` is what a bad index yields: an exception, or zero if bounds are ignored.
#ifdef SKIRRET_IGNORE_BOUNDS
namespace scratch {
template <class T>
inline thread_local T zero;
}

template <class T>
[[gnu::cold]] T& out_of_bounds_item() {
    if constexpr (std::is_default_constructible_v<T> && std::is_move_assignable_v<T>) {
        return scratch::zero<T> = T();
    } else {
        throw OutOfBounds();
    }
}
#else
[[noreturn, gnu::cold, gnu::noinline]] inline void throw_out_of_bounds() { throw OutOfBounds(); }

template <class T>
T& out_of_bounds_item() {
    throw_out_of_bounds();
}
#endif

template <class Error = std::runtime_error>
[[noreturn, gnu::cold, gnu::noinline]] void fail(const char* message) {
    throw Error(message);
}

// Returns the size of some lists, which must all be equally long.
template <class First, class... Others>
std::size_t common_size(const First& first, const Others&... others) {
    if (((others.size() != first.size()) || ...)) fail("the lists have different lengths");
    return first.size();
}

constexpr double squared(double x) { return x * x; }

// The square root, with the sign of `square`, which is negative for a spacelike vector.
template <class T>
T signed_root(T square) {
    return square < 0 ? -std::sqrt(-square) : std::sqrt(square);
}

}  // namespace skirret::detail
