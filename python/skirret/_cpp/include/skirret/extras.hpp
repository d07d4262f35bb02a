// The functions that the built-in language has and ROOT lacks: random numbers made from keys.
#pragma once

#include "elementwise.hpp"

namespace skirret {
namespace detail {

// One step of the generator SplitMix64.
inline std::uint64_t mixed(std::uint64_t state, std::uint64_t key) {
    auto z = (state ^ key) + 0x9e3779b97f4a7c15;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return z ^ z >> 31;
}

template <class... Keys>
double uniform(Keys... keys) {
    static_assert((std::is_integral_v<Keys> && ...), "the keys of a random number are integers");
    std::uint64_t state = 0;
    ((state = mixed(state, keys)), ...);
    return (long(state >> 12) + 0.5) / 0x1p52;
}

}  // namespace detail

template <class... Keys>
auto Uniform(const Keys&... keys) {
    return detail::each([](auto... keys) { return detail::uniform(keys...); }, keys...);
}

template <class... Keys>
auto Normal(const Keys&... keys) {
    const auto draw = [](auto... keys) {
        const double u = detail::uniform(keys..., ~0L);
        const double v = detail::uniform(keys..., ~1L);
        return std::sqrt(-2 * std::log(u)) * std::cos(2 * M_PI * v);
    };
    return detail::each(draw, keys...);
}

}  // namespace skirret
