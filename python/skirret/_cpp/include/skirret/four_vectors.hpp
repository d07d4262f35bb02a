// GenVector's four-vectors, by the same formulas as in the built-in language.
#pragma once

#include "spatial_vectors.hpp"

namespace ROOT::Math {

// The traits of a coordinate system for four-vectors.
template <class T, bool polar, bool with_mass>
struct System4D {
    using Scalar = T;
    static constexpr bool is_polar = polar;
    static constexpr bool has_mass = with_mass;
};

// The four coordinate systems: a Cartesian or polar momentum, with an energy or a mass.
template <class T = double>
struct PxPyPzE4D : System4D<T, false, false> {};
template <class T = double>
struct PxPyPzM4D : System4D<T, false, true> {};
template <class T = double>
struct PtEtaPhiE4D : System4D<T, true, false> {};
template <class T = double>
struct PtEtaPhiM4D : System4D<T, true, true> {};

// A four-vector, stored in the coordinates of `System`.
template <class System>
class LorentzVector {
    static constexpr bool is_polar = System::is_polar;
    static constexpr bool has_mass = System::has_mass;

  public:
    using Scalar = typename System::Scalar;
    using CoordinateType = System;
    using BetaVector = DisplacementVector3D<Cartesian3D<Scalar>>;

    LorentzVector() = default;
    LorentzVector(Scalar a, Scalar b, Scalar c, Scalar d) { SetCoordinates(a, b, c, d); }
    template <class Other>
    explicit LorentzVector(const LorentzVector<Other>& other) {
        *this = other;
    }

    template <class Other>
    LorentzVector& operator=(const LorentzVector<Other>& other) {
        return keep(is_polar ? other.Pt() : other.Px(), is_polar ? other.Eta() : other.Py(),
                    is_polar ? other.Phi() : other.Pz(), has_mass ? other.M() : other.E());
    }

    // Stores the coordinates without normalising them.
    LorentzVector& keep(Scalar a, Scalar b, Scalar c, Scalar d) {
        at_[0] = a;
        at_[1] = b;
        at_[2] = c;
        at_[3] = d;
        return *this;
    }

    LorentzVector& SetCoordinates(Scalar a, Scalar b, Scalar c, Scalar d) {
        constexpr Scalar pi = M_PI;
        if (is_polar && !(c > -pi && c <= pi)) c -= std::floor(c / (2 * pi) + .5) * 2 * pi;
        keep(a, b, c, d);
        // A negative mass stands for a spacelike vector, whose energy is still real.
        if (has_mass && d < 0) at_[3] = std::max(d, -P());
        return *this;
    }

    void GetCoordinates(Scalar* to) const { std::copy(at_, at_ + 4, to); }
    void GetCoordinates(Scalar& a, Scalar& b, Scalar& c, Scalar& d) const {
        a = at_[0];
        b = at_[1];
        c = at_[2];
        d = at_[3];
    }

    const LorentzVector& Coordinates() const { return *this; }

    LorentzVector& SetPxPyPzE(Scalar x, Scalar y, Scalar z, Scalar energy) {
        return *this = LorentzVector<PxPyPzE4D<Scalar>>(x, y, z, energy);
    }

    LorentzVector& SetXYZT(Scalar x, Scalar y, Scalar z, Scalar t) {
        return SetPxPyPzE(x, y, z, t);
    }
    LorentzVector& SetPx(Scalar x) { return set<!is_polar, PxPyPzE4D>(0, x); }
    LorentzVector& SetPy(Scalar y) { return set<!is_polar, PxPyPzE4D>(1, y); }
    LorentzVector& SetPz(Scalar z) { return set<!is_polar, PxPyPzE4D>(2, z); }
    LorentzVector& SetE(Scalar energy) { return set<!has_mass, PxPyPzE4D>(3, energy); }
    LorentzVector& SetPt(Scalar pt) { return set<is_polar, PtEtaPhiE4D>(0, pt); }
    LorentzVector& SetEta(Scalar eta) { return set<is_polar, PtEtaPhiE4D>(1, eta); }
    LorentzVector& SetPhi(Scalar phi) { return set<is_polar, PtEtaPhiE4D>(2, phi); }
    LorentzVector& SetM(Scalar mass) { return set<has_mass, PtEtaPhiM4D>(3, mass); }

    Scalar Px() const { return is_polar ? Pt() * std::cos(Phi()) : at_[0]; }
    Scalar Py() const { return is_polar ? Pt() * std::sin(Phi()) : at_[1]; }
    Scalar Pz() const { return is_polar ? skirret::detail::z_of(Pt(), Eta()) : at_[2]; }
    Scalar Pt() const { return is_polar ? at_[0] : std::sqrt(Perp2()); }
    Scalar Eta() const { return is_polar ? at_[1] : skirret::detail::eta_of(Pt(), Pz()); }
    Scalar Phi() const { return is_polar ? at_[2] : skirret::detail::angle_of(Py(), Px()); }
    Scalar E() const { return has_mass ? std::sqrt(std::max(P2() + M2(), Scalar())) : at_[3]; }
    Scalar M() const { return has_mass ? at_[3] : skirret::detail::signed_root(M2()); }
    Scalar Perp2() const { return is_polar ? Pt() * Pt() : Px() * Px() + Py() * Py(); }
    Scalar P2() const { return is_polar ? P() * P() : Perp2() + Pz() * Pz(); }
    Scalar Mt2() const { return has_mass ? M2() + Perp2() : E() * E() - Pz() * Pz(); }
    Scalar Mt() const { return skirret::detail::signed_root(Mt2()); }
    Scalar Et() const {
        return is_polar ? E() / std::cosh(Eta()) : Pt() == 0 ? 0 : E() * Pt() / P();
    }
    Scalar Et2() const { return Et() * Et(); }
    Scalar Rapidity() const { return Scalar(0.5) * std::log((E() + Pz()) / (E() - Pz())); }
    Scalar ColinearRapidity() const { return Scalar(0.5) * std::log((E() + P()) / (E() - P())); }
    Scalar Beta() const { return E() == 0 && P2() == 0 ? 0 : P() / E(); }
    Scalar Gamma() const {
        return E() == 0 && P2() == 0 ? 1 : 1 / std::sqrt(1 - P2() / (E() * E()));
    }

    Scalar P() const {
        if (!is_polar) return std::sqrt(P2());
        return Pt() > 0 ? Pt() * std::cosh(Eta())
                        : std::fdim(std::fabs(Eta()), skirret::detail::kEtaLimit);
    }

    Scalar M2() const {
        if (has_mass) return M() * std::fabs(M());
        return is_polar ? E() * E() - P2() : E() * E() - Px() * Px() - Py() * Py() - Pz() * Pz();
    }

    Scalar Theta() const {
        if (!is_polar) return skirret::detail::angle_of(Pt(), Pz());
        return Pt() > 0 ? 2 * std::atan(std::exp(-Eta())) : Eta() >= 0 ? 0 : M_PI;
    }

#define SKIRRET_ALSO(name, Usual) \
    Scalar name() const { return Usual(); }
    // clang-format off
    SKIRRET_ALSO(X, Px) SKIRRET_ALSO(x, Px) SKIRRET_ALSO(px, Px)
    SKIRRET_ALSO(Y, Py) SKIRRET_ALSO(y, Py) SKIRRET_ALSO(py, Py)
    SKIRRET_ALSO(Z, Pz) SKIRRET_ALSO(z, Pz) SKIRRET_ALSO(pz, Pz)
    SKIRRET_ALSO(T, E) SKIRRET_ALSO(t, E) SKIRRET_ALSO(e, E) SKIRRET_ALSO(energy, E)
    SKIRRET_ALSO(mass, M) SKIRRET_ALSO(mag, M) SKIRRET_ALSO(mass2, M2) SKIRRET_ALSO(mag2, M2)
    SKIRRET_ALSO(pt, Pt) SKIRRET_ALSO(Rho, Pt) SKIRRET_ALSO(rho, Pt) SKIRRET_ALSO(perp2, Perp2)
    SKIRRET_ALSO(R, P) SKIRRET_ALSO(r, P) SKIRRET_ALSO(mt, Mt) SKIRRET_ALSO(mt2, Mt2)
    SKIRRET_ALSO(eta, Eta) SKIRRET_ALSO(phi, Phi) SKIRRET_ALSO(theta, Theta)
    // clang-format on
#undef SKIRRET_ALSO

                                bool isTimelike() const {
        return M2() > 0;
    }
    bool isSpacelike() const { return M2() < 0; }
    BetaVector Vect() const { return {Px(), Py(), Pz()}; }
    BetaVector BoostToCM() const { return E() == 0 ? BetaVector() : -Vect() / E(); }

    template <class Other>
    BetaVector BoostToCM(const Other& other) const {
        return (LorentzVector<PxPyPzE4D<Scalar>>(*this) + other).BoostToCM();
    }

    template <class Other>
    Scalar Dot(const Other& other) const {
        return E() * other.E() - Px() * other.Px() - Py() * other.Py() - Pz() * other.Pz();
    }

    template <class Other>
    LorentzVector& operator+=(const LorentzVector<Other>& other) {
        return SetXYZT(Px() + other.Px(), Py() + other.Py(), Pz() + other.Pz(), E() + other.E());
    }

    template <class Other>
    LorentzVector& operator-=(const LorentzVector<Other>& other) {
        return SetXYZT(Px() - other.Px(), Py() - other.Py(), Pz() - other.Pz(), E() - other.E());
    }

    // A negative factor reverses the vector. One that stores its mass keeps a positive energy.
    LorentzVector& operator*=(Scalar by) {
        const Scalar last = at_[3] * (has_mass ? std::fabs(by) : by);
        const Scalar pi = M_PI;
        if (!is_polar) return keep(Px() * by, Py() * by, Pz() * by, last);
        if (by < 0) return keep(Pt() * -by, -Eta(), Phi() > 0 ? Phi() - pi : Phi() + pi, last);
        return keep(Pt() * by, Eta(), Phi(), last);
    }

    LorentzVector& operator/=(Scalar by) { return *this *= 1 / by; }

    template <class Other>
    LorentzVector operator+(const LorentzVector<Other>& other) const {
        return LorentzVector(*this) += other;
    }

    template <class Other>
    LorentzVector operator-(const LorentzVector<Other>& other) const {
        return LorentzVector(*this) -= other;
    }

    LorentzVector operator+() const { return *this; }
    LorentzVector operator-() const { return *this * -1; }
    friend LorentzVector operator*(LorentzVector vector, Scalar by) { return vector *= by; }
    friend LorentzVector operator*(Scalar by, LorentzVector vector) { return vector *= by; }
    friend LorentzVector operator/(LorentzVector vector, Scalar by) { return vector /= by; }

    bool operator==(const LorentzVector& other) const {
        return std::equal(at_, at_ + 4, other.at_);
    }
    bool operator!=(const LorentzVector& other) const { return !(*this == other); }

  private:
    // Sets a coordinate. If this system lacks it, the vector goes through the `Fallback` system.
    template <bool is_coordinate, template <class> class Fallback>
    LorentzVector& set(int idx, Scalar value) {
        LorentzVector<std::conditional_t<is_coordinate, System, Fallback<Scalar>>> changed(*this);
        Scalar at[4];
        changed.GetCoordinates(at);
        at[idx] = value;
        return *this = changed.SetCoordinates(at[0], at[1], at[2], at[3]);
    }

    Scalar at_[4] = {};
};

using PxPyPzEVector = LorentzVector<PxPyPzE4D<double>>;
using PxPyPzMVector = LorentzVector<PxPyPzM4D<double>>;
using PtEtaPhiEVector = LorentzVector<PtEtaPhiE4D<double>>;
using PtEtaPhiMVector = LorentzVector<PtEtaPhiM4D<double>>;
using XYZTVector = PxPyPzEVector;
using XYZTVectorF = LorentzVector<PxPyPzE4D<float>>;

}  // namespace ROOT::Math
