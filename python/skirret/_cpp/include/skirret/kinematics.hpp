// The angles and masses of ROOT::VecOps, by the same operations as in the built-in language.
#pragma once

#include "elementwise.hpp"

namespace skirret::detail {

// A Cartesian momentum and a mass.
template <class T>
struct Particle {
    T x;
    T y;
    T z;
    T mass;

    static Particle of(T pt, T eta, T phi, T mass) {
        return {pt * std::cos(phi), pt * std::sin(phi), pt * std::sinh(eta), mass};
    }

    T along(const Particle& other) const { return x * other.x + y * other.y + z * other.z; }
    T energy_squared() const { return along(*this) + mass * mass; }

    T across_squared(const Particle& other) const {
        const Particle cross{y * other.z - z * other.y, z * other.x - x * other.z,
                             x * other.y - y * other.x, 0};
        return cross.along(cross);
    }

    // The invariant mass of two. For close particles E₁E₂ − p₁·p₂ cancels, so there it is computed
    // as a ratio of positive terms.
    T mass_with(const Particle& other) const {
        const T energies = std::sqrt(energy_squared() * other.energy_squared());
        const T dot = along(other);
        const T numerator = across_squared(other) + mass * mass * other.energy_squared() +
                            other.mass * other.mass * along(*this);
        const T product = dot > 0 ? numerator / (energies + dot) : energies - dot;
        return std::sqrt(mass * mass + other.mass * other.mass + (product + product));
    }
};

template <class... Operands>
using CommonFloat = Floating<Item<Operands>...>;

// Limits our overloads to numbers, so that they never compete with users' own.
template <class... Operands>
using IfNumeric = std::enable_if_t<(is_numeric<Operands> && ...)>;

}  // namespace skirret::detail

namespace ROOT::VecOps {

// `to - from`, brought to within `half_turn` of zero.
template <class A, class B, class = skirret::detail::IfNumeric<A, B>>
auto DeltaPhi(const A& from, const B& to, double half_turn = M_PI) {
    using T = skirret::detail::CommonFloat<A, B>;
    const auto between = [half = double(T(half_turn))](T from, T to) {
        const double plain = to - from;
        const double angle = std::fabs(plain) < 2 * half ? plain : std::fmod(plain, 2 * half);
        return T(angle < -half ? angle + 2 * half : angle > half ? angle - 2 * half : angle);
    };
    return skirret::detail::each(between, from, to);
}

template <class A, class B, class C, class D, class = skirret::detail::IfNumeric<A, B, C, D>>
auto DeltaR2(const A& eta1, const B& eta2, const C& phi1, const D& phi2, double half_turn = M_PI) {
    const auto between = [=](auto eta1, auto eta2, auto phi1, auto phi2) {
        const auto turn = DeltaPhi(phi1, phi2, half_turn);
        return (eta1 - eta2) * (eta1 - eta2) + turn * turn;
    };
    return skirret::detail::each(between, eta1, eta2, phi1, phi2);
}

template <class A, class B, class C, class D, class = skirret::detail::IfNumeric<A, B, C, D>>
auto DeltaR(const A& eta1, const B& eta2, const C& phi1, const D& phi2, double half_turn = M_PI) {
    using std::sqrt;
    return sqrt(DeltaR2(eta1, eta2, phi1, phi2, half_turn));
}

template <class... Numbers, class = skirret::detail::IfNumeric<Numbers...>,
          class = std::enable_if_t<sizeof...(Numbers) == 6>>
auto Angle(Numbers... coordinates) {
    using T = skirret::detail::Floating<Numbers...>;
    const T values[] = {T(coordinates)...};
    const skirret::detail::Particle<T> a{values[0], values[1], values[2]};
    const skirret::detail::Particle<T> b{values[3], values[4], values[5]};
    return std::atan2(std::sqrt(a.across_squared(b)), a.along(b));
}

template <class A, class B, class C, class D>
auto InvariantMass(const RVec<A>& pt, const RVec<B>& eta, const RVec<C>& phi, const RVec<D>& mass) {
    using T = skirret::detail::Floating<A, B, C, D>;
    T x = 0;
    T y = 0;
    T z = 0;
    T energy = 0;
    for (std::size_t idx = 0; idx < skirret::detail::common_size(pt, eta, phi, mass); ++idx) {
        const auto one = skirret::detail::Particle<T>::of(pt[idx], eta[idx], phi[idx], mass[idx]);
        x += one.x;
        y += one.y;
        z += one.z;
        energy += std::sqrt(one.energy_squared());
    }
    return std::sqrt(energy * energy - x * x - y * y - z * z);
}

// Takes x, y, z and the mass of one particle, and then those of the other.
template <class... Operands, class = std::enable_if_t<sizeof...(Operands) == 8>>
auto InvariantMasses_PxPyPzM(const Operands&... operands) {
    using T = skirret::detail::CommonFloat<Operands...>;
    const auto of_pair = [](T x1, T y1, T z1, T m1, T x2, T y2, T z2, T m2) {
        return skirret::detail::Particle<T>{x1, y1, z1, m1}.mass_with({x2, y2, z2, m2});
    };
    return skirret::detail::each(of_pair, operands...);
}

// Takes pt, eta, phi and the mass of one particle, and then those of the other.
template <class... Numbers, class = std::enable_if_t<sizeof...(Numbers) == 8>>
auto InvariantMasses(const RVec<Numbers>&... lists) {
    using T = skirret::detail::Floating<Numbers...>;
    const auto of_pair = [](T pt1, T eta1, T phi1, T m1, T pt2, T eta2, T phi2, T m2) {
        using Particle = skirret::detail::Particle<T>;
        return Particle::of(pt1, eta1, phi1, m1).mass_with(Particle::of(pt2, eta2, phi2, m2));
    };
    return skirret::detail::each(of_pair, lists...);
}

}  // namespace ROOT::VecOps
