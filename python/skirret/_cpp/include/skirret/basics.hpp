// What all code may take for granted, as in ROOT's interpreter.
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

constexpr bool kTRUE = true, kFALSE = false;

#define R__ASSERT(condition) \
    ((condition) ? void() : throw std::runtime_error(#condition " is false"))

// Headers ask for these to tell where they are read.
#define __CLING__ 1
#define ROOT_VERSION(major, minor, patch) (((major) << 16) + ((minor) << 8) + (patch))
#define ROOT_VERSION_CODE ROOT_VERSION(6, 40, 0)

// No class needs a dictionary.
#define ClassDef(...)
#define ClassDefOverride(...)
#define ClassDefNV(...)
#define ClassImp(...)

// So that a `using namespace` of any of them compiles.
namespace ROOT {
namespace Math {}
namespace RDF {}
namespace VecOps {}
}  // namespace ROOT

namespace skirret::detail {

// The variables in here are no state: what one call leaves in them changes no other call's result.
namespace scratch {}

#ifdef SKIRRET_IGNORE_BOUNDS
namespace scratch {
template <class T>
inline thread_local T zero;
}

template <class T>
[[gnu::cold]] T& nothing() {
    if constexpr (std::is_default_constructible_v<T> && std::is_move_assignable_v<T>) {
        return scratch::zero<T> = T();
    } else {
        throw OutOfBounds();
    }
}
#else
[[noreturn, gnu::cold, gnu::noinline]] inline void leave_bounds() { throw OutOfBounds(); }

template <class T>
T& nothing() {
    leave_bounds();
}
#endif

template <class Error = std::runtime_error>
[[noreturn, gnu::cold, gnu::noinline]] void fail(const char* message) {
    throw Error(message);
}

template <class First, class... Others>
std::size_t common_size(const First& first, const Others&... others) {
    if (((others.size() != first.size()) || ...)) fail("the lists have different lengths");
    return first.size();
}

constexpr double squared(double x) { return x * x; }

// The root of a square that is negative for a spacelike vector.
template <class T>
T signed_root(T square) {
    return square < 0 ? -std::sqrt(-square) : std::sqrt(square);
}

}  // namespace skirret::detail
