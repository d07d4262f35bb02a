// GenVector's vectors in two and three dimensions. All are kept in Cartesian coordinates.
#pragma once

#include "basics.hpp"

namespace skirret::detail {

// For a vector along the beam, GenVector stores z in eta, offset by this value.
constexpr double kEtaLimit = 22756;

template <class T>
T eta_of(T rho, T z) {
    const T slope = std::fabs(z) / rho;
    if (z == 0) return 0;
    return std::copysign(rho > 0 ? std::asinh(slope) : std::fabs(z) + T(kEtaLimit), z);
}

template <class T>
T z_of(T rho, T eta) {
    return rho > 0 ? rho * std::sinh(eta) : eta == 0 ? 0 : eta - std::copysign(T(kEtaLimit), eta);
}

template <class T>
T angle_of(T y, T x) {
    return x == 0 && y == 0 ? 0 : std::atan2(y, x);
}

}  // namespace skirret::detail

namespace ROOT::Math {

constexpr double Pi() { return M_PI; }

// A coordinate system only says what a constructor's arguments mean.
#define SKIRRET_SYSTEM(Name, x, y, z)                  \
    template <class T = double>                        \
    struct Name {                                      \
        using Scalar = T;                              \
        static void place(T a, T b, T c, T (&to)[3]) { \
            to[0] = x;                                 \
            to[1] = y;                                 \
            to[2] = z;                                 \
        }                                              \
    };
SKIRRET_SYSTEM(Cartesian2D, a, b, c)
SKIRRET_SYSTEM(Polar2D, a* std::cos(b), a* std::sin(b), c)
SKIRRET_SYSTEM(Cartesian3D, a, b, c)
SKIRRET_SYSTEM(Polar3D, a* std::sin(b) * std::cos(c), a* std::sin(b) * std::sin(c), a* std::cos(b))
SKIRRET_SYSTEM(Cylindrical3D, a* std::cos(c), a* std::sin(c), b)
SKIRRET_SYSTEM(CylindricalEta3D, a* std::cos(c), a* std::sin(c), skirret::detail::z_of(a, b))
#undef SKIRRET_SYSTEM

// A vector in two or three dimensions, stored in Cartesian coordinates whatever its `System`.
template <class System, int dimensions>
class DisplacementVector {
    template <class Other>
    using Like = DisplacementVector<Other, dimensions>;
    template <class Other, int>
    friend class DisplacementVector;

  public:
    using Scalar = typename System::Scalar;

    DisplacementVector() = default;
    DisplacementVector(Scalar a, Scalar b) { SetCoordinates(a, b); }
    DisplacementVector(Scalar a, Scalar b, Scalar c) { SetCoordinates(a, b, c); }
    template <class Other>
    explicit DisplacementVector(const Like<Other>& other) {
        *this = other;
    }

    template <class Other>
    DisplacementVector& operator=(const Like<Other>& other) {
        return SetXYZ(other.X(), other.Y(), other.Z());
    }

    template <class... Numbers>
    DisplacementVector& SetCoordinates(Scalar a, Scalar b, Numbers... c) {
        static_assert(2 + sizeof...(c) == dimensions, "the number of coordinates is wrong");
        System::place(a, b, Scalar(c...), at_);
        return *this;
    }

    DisplacementVector& SetXYZ(Scalar x, Scalar y, Scalar z) { return SetXY(x, y).SetZ(z); }
    DisplacementVector& SetXY(Scalar x, Scalar y) { return SetX(x).SetY(y); }
    DisplacementVector& SetX(Scalar x) {
        at_[0] = x;
        return *this;
    }
    DisplacementVector& SetY(Scalar y) {
        at_[1] = y;
        return *this;
    }
    DisplacementVector& SetZ(Scalar z) {
        at_[2] = z;
        return *this;
    }

#define SKIRRET_MEMBER(Name, name, value) \
    Scalar Name() const { return value; } \
    Scalar name() const { return Name(); }
    SKIRRET_MEMBER(X, x, at_[0])
    SKIRRET_MEMBER(Y, y, at_[1])
    SKIRRET_MEMBER(Z, z, at_[2])
    SKIRRET_MEMBER(Perp2, perp2, X() * X() + Y() * Y())
    SKIRRET_MEMBER(Mag2, mag2, Perp2() + Z() * Z())
    SKIRRET_MEMBER(Rho, rho, std::sqrt(Perp2()))
    SKIRRET_MEMBER(R, r, std::sqrt(Mag2()))
    SKIRRET_MEMBER(Phi, phi, skirret::detail::angle_of(Y(), X()))
    SKIRRET_MEMBER(Theta, theta, skirret::detail::angle_of(Rho(), Z()))
    SKIRRET_MEMBER(Eta, eta, skirret::detail::eta_of(Rho(), Z()))
#undef SKIRRET_MEMBER

    DisplacementVector Unit() const { return R() == 0 ? *this : *this / R(); }
    DisplacementVector unit() const { return Unit(); }

    template <class Other>
    Scalar Dot(const Other& other) const {
        return X() * other.X() + Y() * other.Y() + Z() * other.Z();
    }

    template <class Other>
    DisplacementVector Cross(const Other& other) const {
        return DisplacementVector().SetXYZ(Y() * other.Z() - Z() * other.Y(),
                                           Z() * other.X() - X() * other.Z(),
                                           X() * other.Y() - Y() * other.X());
    }

    template <class Other>
    DisplacementVector& operator+=(const Like<Other>& other) {
        return SetXYZ(X() + other.X(), Y() + other.Y(), Z() + other.Z());
    }

    template <class Other>
    DisplacementVector& operator-=(const Like<Other>& other) {
        return *this += -other;
    }

    DisplacementVector& operator*=(Scalar by) { return SetXYZ(X() * by, Y() * by, Z() * by); }
    DisplacementVector& operator/=(Scalar by) { return *this *= 1 / by; }

    template <class Other>
    DisplacementVector operator+(const Like<Other>& other) const {
        return DisplacementVector(*this) += other;
    }

    template <class Other>
    DisplacementVector operator-(const Like<Other>& other) const {
        return *this + -other;
    }

    DisplacementVector operator-() const { return *this * -1; }
    friend DisplacementVector operator*(DisplacementVector vector, Scalar by) {
        return vector *= by;
    }
    friend DisplacementVector operator*(Scalar by, DisplacementVector vector) {
        return vector *= by;
    }
    friend DisplacementVector operator/(DisplacementVector vector, Scalar by) {
        return vector /= by;
    }

    bool operator==(const DisplacementVector& other) const {
        return std::equal(at_, at_ + 3, other.at_);
    }
    bool operator!=(const DisplacementVector& other) const { return !(*this == other); }

  private:
    Scalar at_[3] = {};
};

template <class System>
using DisplacementVector2D = DisplacementVector<System, 2>;
template <class System>
using DisplacementVector3D = DisplacementVector<System, 3>;

#define SKIRRET_NAMES(Name, System, dimensions)                  \
    using Name = DisplacementVector<System<double>, dimensions>; \
    using Name##D = Name;                                        \
    using Name##F = DisplacementVector<System<float>, dimensions>;
SKIRRET_NAMES(XYVector, Cartesian2D, 2)
SKIRRET_NAMES(Polar2DVector, Polar2D, 2)
SKIRRET_NAMES(XYZVector, Cartesian3D, 3)
SKIRRET_NAMES(Polar3DVector, Polar3D, 3)
SKIRRET_NAMES(RhoZPhiVector, Cylindrical3D, 3)
SKIRRET_NAMES(RhoEtaPhiVector, CylindricalEta3D, 3)
#undef SKIRRET_NAMES

}  // namespace ROOT::Math
