// Element-wise operators and <cmath> for lists. A scalar beside a list is broadcast.
#pragma once

#include "rvec.hpp"

namespace skirret::detail {

using ROOT::RVec;

template <class T>
constexpr bool is_list = false;
template <class T>
constexpr bool is_list<RVec<T>> = true;

template <class... Operands>
using IfAnyList = std::enable_if_t<(is_list<Operands> || ...)>;

template <class T>
const T& item(const T& value, std::size_t) {
    return value;
}

template <class T>
const T& item(const RVec<T>& list, std::size_t idx) {
    return list.data()[idx];
}

template <class T>
using Item = std::decay_t<decltype(item(std::declval<const T&>(), 0))>;

template <class T>
constexpr bool is_numeric = std::is_arithmetic_v<T>;
template <class T>
constexpr bool is_numeric<RVec<T>> = is_numeric<T>;

// Returns the size of the lists among the operands, which must all be equally long.
template <class... Operands>
std::size_t paired_size(const Operands&... operands) {
    std::size_t size = -1;
    const auto note = [&](const auto& operand) {
        if constexpr (is_list<std::decay_t<decltype(operand)>>) {
            if (size != std::size_t(-1) && size != operand.size()) {
                fail("the lists have different lengths");
            }
            size = operand.size();
        }
    };
    (note(operands), ...);
    return size;
}

// Applies `function` element-wise, or to the operands themselves if none is a list.
template <class Function, class... Operands>
auto each(Function function, const Operands&... operands) {
    if constexpr ((is_list<Operands> || ...)) {
        const auto make = [&](std::size_t idx) { return function(item(operands, idx)...); };
        return RVec<decltype(make(0))>::generate(paired_size(operands...), make);
    } else {
        return function(operands...);
    }
}

template <class T>
auto as_mask(T truth) {
    if constexpr (is_list<T>) {
        return truth;
    } else {
        return int(truth);
    }
}

// The floating-point type of a calculation, in which integers count as doubles.
template <class... Numbers>
using Floating =
    decltype((std::conditional_t<std::is_integral_v<Numbers>, double, Numbers>() + ...));

}  // namespace skirret::detail

namespace ROOT::VecOps {

#define SKIRRET_BINARY(op, RESULT)                                                           \
    template <class A, class B, class = skirret::detail::IfAnyList<A, B>,                    \
              class = decltype(std::declval<const skirret::detail::Item<A>&>()               \
                                   op std::declval<const skirret::detail::Item<B>&>())>      \
    auto operator op(const A& a, const B& b) {                                               \
        return skirret::detail::each([](auto& x, auto& y) { return RESULT(x op y); }, a, b); \
    }

#define SKIRRET_ARITHMETIC(op)                                           \
    SKIRRET_BINARY(op, )                                                 \
    template <class T, class B>                                          \
    RVec<T>& operator op## = (RVec<T> & list, const B& operand) {        \
        const auto size = skirret::detail::paired_size(list, operand);   \
        for (std::size_t idx = 0; idx < size; ++idx) {                   \
            list.data()[idx] op## = skirret::detail::item(operand, idx); \
        }                                                                \
        return list;                                                     \
    }

#define SKIRRET_UNARY(op)                                                    \
    template <class T>                                                       \
    RVec<T> operator op(const RVec<T>& list) {                               \
        return skirret::detail::each([](auto& x) { return T(op x); }, list); \
    }

#define SKIRRET_MATH(name)                                                            \
    template <class... Operands, class = skirret::detail::IfAnyList<Operands...>>     \
    auto name(const Operands&... operands) {                                          \
        using T = skirret::detail::Floating<skirret::detail::Item<Operands>...>;      \
        return skirret::detail::each([](auto... x) { return T(std::name(T(x)...)); }, \
                                     operands...);                                    \
    }

// clang-format off
SKIRRET_ARITHMETIC(+) SKIRRET_ARITHMETIC(-) SKIRRET_ARITHMETIC(*) SKIRRET_ARITHMETIC(/)
SKIRRET_ARITHMETIC(%) SKIRRET_ARITHMETIC(&) SKIRRET_ARITHMETIC(|) SKIRRET_ARITHMETIC(^)
SKIRRET_ARITHMETIC(<<) SKIRRET_ARITHMETIC(>>)

SKIRRET_BINARY(<, skirret::detail::as_mask) SKIRRET_BINARY(<=, skirret::detail::as_mask)
SKIRRET_BINARY(>, skirret::detail::as_mask) SKIRRET_BINARY(>=, skirret::detail::as_mask)
SKIRRET_BINARY(==, skirret::detail::as_mask) SKIRRET_BINARY(!=, skirret::detail::as_mask)
SKIRRET_BINARY(&&, skirret::detail::as_mask) SKIRRET_BINARY(||, skirret::detail::as_mask)

SKIRRET_UNARY(+) SKIRRET_UNARY(-) SKIRRET_UNARY(~) SKIRRET_UNARY(!)

SKIRRET_MATH(abs) SKIRRET_MATH(fabs) SKIRRET_MATH(fdim) SKIRRET_MATH(fmod) SKIRRET_MATH(remainder)
SKIRRET_MATH(fmin) SKIRRET_MATH(fmax) SKIRRET_MATH(copysign)
SKIRRET_MATH(exp) SKIRRET_MATH(exp2) SKIRRET_MATH(expm1)
SKIRRET_MATH(log) SKIRRET_MATH(log10) SKIRRET_MATH(log2) SKIRRET_MATH(log1p)
SKIRRET_MATH(pow) SKIRRET_MATH(sqrt) SKIRRET_MATH(cbrt) SKIRRET_MATH(hypot)
SKIRRET_MATH(sin) SKIRRET_MATH(cos) SKIRRET_MATH(tan)
SKIRRET_MATH(asin) SKIRRET_MATH(acos) SKIRRET_MATH(atan) SKIRRET_MATH(atan2)
SKIRRET_MATH(sinh) SKIRRET_MATH(cosh) SKIRRET_MATH(tanh)
SKIRRET_MATH(asinh) SKIRRET_MATH(acosh) SKIRRET_MATH(atanh)
SKIRRET_MATH(floor) SKIRRET_MATH(ceil) SKIRRET_MATH(trunc) SKIRRET_MATH(round) SKIRRET_MATH(rint)
SKIRRET_MATH(lround) SKIRRET_MATH(llround)
SKIRRET_MATH(erf) SKIRRET_MATH(erfc) SKIRRET_MATH(lgamma) SKIRRET_MATH(tgamma)
// clang-format on

#undef SKIRRET_BINARY
#undef SKIRRET_ARITHMETIC
#undef SKIRRET_UNARY
#undef SKIRRET_MATH

                                                        template <class Char, class T>
                                                        std::basic_ostream<Char>& operator<<(
                                                            std::basic_ostream<Char>& stream,
                                                            const RVec<T>& list) {
    stream << "{ ";
    for (const T& item : list) stream << (&item == list.begin() ? "" : ", ") << item;
    return stream << " }";
}

}  // namespace ROOT::VecOps
