// VectorUtil's functions of two vectors, and boosts. They take any class with the usual methods.
#pragma once

#include "four_vectors.hpp"

namespace ROOT::Math {
namespace VectorUtil {

#define SKIRRET_OF_PAIR(name)   \
    template <class A, class B> \
    typename A::Scalar name(const A& a, const B& b)

SKIRRET_OF_PAIR(DeltaPhi) {
    const auto turn = b.Phi() - a.Phi();
    return turn > M_PI ? turn - 2 * M_PI : turn <= -M_PI ? turn + 2 * M_PI : turn;
}

SKIRRET_OF_PAIR(DeltaR2) {
    using skirret::detail::squared;
    return squared(VectorUtil::DeltaPhi(a, b)) + squared(b.Eta() - a.Eta());
}

SKIRRET_OF_PAIR(DeltaR) { return std::sqrt(VectorUtil::DeltaR2(a, b)); }

SKIRRET_OF_PAIR(DeltaR2RapidityPhi) {
    using skirret::detail::squared;
    return squared(VectorUtil::DeltaPhi(a, b)) + squared(b.Rapidity() - a.Rapidity());
}

SKIRRET_OF_PAIR(DeltaRapidityPhi) { return std::sqrt(VectorUtil::DeltaR2RapidityPhi(a, b)); }

SKIRRET_OF_PAIR(CosTheta) {
    const XYZVector first(a.X(), a.Y(), a.Z());
    const XYZVector second(b.X(), b.Y(), b.Z());
    const double squares = first.Mag2() * second.Mag2();
    return squares > 0 ? std::clamp(first.Dot(second) / std::sqrt(squares), -1., 1.) : 0;
}

SKIRRET_OF_PAIR(Angle) { return std::acos(VectorUtil::CosTheta(a, b)); }

SKIRRET_OF_PAIR(InvariantMass2) {
    return XYZTVector(a.X() + b.X(), a.Y() + b.Y(), a.Z() + b.Z(), a.E() + b.E()).M2();
}

SKIRRET_OF_PAIR(InvariantMass) {
    return skirret::detail::signed_root(VectorUtil::InvariantMass2(a, b));
}

// The square of the part of `a` that lies across `b`.
SKIRRET_OF_PAIR(Perp2) {
    const double along = b.Mag2() > 0 ? skirret::detail::squared(a.Dot(b)) / b.Mag2() : 0;
    return std::fmax(a.Mag2() - along, 0);
}

SKIRRET_OF_PAIR(Perp) { return std::sqrt(VectorUtil::Perp2(a, b)); }

#undef SKIRRET_OF_PAIR

template <class A, class B>
A ProjVector(const A& vector, const B& direction) {
    return A(direction.Unit() * vector.Dot(direction.Unit()));
}

template <class A, class B>
A PerpVector(const A& vector, const B& direction) {
    return vector - VectorUtil::ProjVector(vector, direction);
}

// These wrap an angle into (-pi, pi] and into (0, 2 pi].
inline double Phi_mpi_pi(double angle) {
    return angle - 2 * M_PI * std::ceil((angle - M_PI) / (2 * M_PI));
}

inline double Phi_0_2pi(double angle) {
    return angle - 2 * M_PI * (std::ceil(angle / (2 * M_PI)) - 1);
}

template <class Vector, class Velocity>
Vector boost(Vector vector, const Velocity& velocity) {
    const XYZVector beta(velocity.X(), velocity.Y(), velocity.Z());
    if (beta.Mag2() >= 1) skirret::detail::fail("a boost is not slower than light");
    const double gamma = 1 / std::sqrt(1 - beta.Mag2());
    const double along = beta.Dot(vector);
    const double time = vector.T();
    const XYZVector shift = beta * (gamma * (gamma / (1 + gamma) * along + time));
    vector.SetXYZT(vector.X() + shift.X(), vector.Y() + shift.Y(), vector.Z() + shift.Z(),
                   gamma * (time + along));
    return vector;
}

template <class Vector>
Vector boostX(const Vector& vector, double beta) {
    return VectorUtil::boost(vector, XYZVector(beta, 0, 0));
}

template <class Vector>
Vector boostY(const Vector& vector, double beta) {
    return VectorUtil::boost(vector, XYZVector(0, beta, 0));
}

template <class Vector>
Vector boostZ(const Vector& vector, double beta) {
    return VectorUtil::boost(vector, XYZVector(0, 0, beta));
}

}  // namespace VectorUtil

// A Lorentz boost by a velocity in units of c.
class Boost {
  public:
    Boost() = default;
    Boost(double x, double y, double z) : beta_(x, y, z) {}
    template <class Velocity>
    explicit Boost(const Velocity& beta) : Boost(beta.X(), beta.Y(), beta.Z()) {}

    template <class... Velocity>
    void SetComponents(const Velocity&... beta) {
        *this = Boost(beta...);
    }

    XYZVector BetaVector() const { return beta_; }
    Boost Inverse() const { return Boost(-beta_); }
    void Invert() { beta_ = -beta_; }

    template <class System>
    LorentzVector<System> operator()(const LorentzVector<System>& vector) const {
        return VectorUtil::boost(vector, beta_);
    }

    template <class System>
    LorentzVector<System> operator*(const LorentzVector<System>& vector) const {
        return (*this)(vector);
    }

  private:
    XYZVector beta_;
};

}  // namespace ROOT::Math
