// GCC puts off instantiating functions until a file ends, and so a precompiled header would leave
// the standard library's strings to every file. Evaluating them as constants does it here, once.
#pragma once

#include "basics.hpp"

#if __cpp_lib_constexpr_string >= 201907L && !defined(__clang__)
namespace skirret::detail {

template <class Character>
constexpr bool instantiate_string() {
    const Character none[40]{};
    std::basic_string<Character> first(none, 30);
    std::basic_string<Character> second(none);
    std::basic_string<Character> third(none, none + 20);
    std::basic_string<Character> copy(first);
    first.append(none, 30);
    first += third;
    first.push_back(0);
    first.insert(0, third);
    second = first + third;
    copy = second;
    first.reserve(200);
    first.resize(3);
    return first != second;
}

static_assert(instantiate_string<char>() && instantiate_string<wchar_t>() &&
              instantiate_string<char8_t>() && instantiate_string<char16_t>() &&
              instantiate_string<char32_t>());

}  // namespace skirret::detail
#endif
