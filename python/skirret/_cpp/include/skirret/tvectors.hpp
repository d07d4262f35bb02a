// TVector2, TVector3, TRotation and TLorentzVector. Their conventions are not always GenVector's.
#pragma once

#include "tmath.hpp"

// Defines the operators that follow from `+=`, `*=` and `==`.
#define SKIRRET_LINEAR(Vector)                                                 \
    Vector& operator-=(const Vector& other) { return *this += -other; }        \
    Vector operator-() const { return *this * -1.; }                           \
    bool operator!=(const Vector& other) const { return !(*this == other); }   \
    friend Vector operator+(Vector a, const Vector& b) { return a += b; }      \
    friend Vector operator-(Vector a, const Vector& b) { return a -= b; }      \
    friend Vector operator*(Vector vector, double by) { return vector *= by; } \
    friend Vector operator*(double by, Vector vector) { return vector *= by; }

// A vector in the plane.
class TVector2 {
  public:
    TVector2() = default;
    TVector2(double x, double y) : x_(x), y_(y) {}

    void Set(double x, double y) {
        x_ = x;
        y_ = y;
    }
    void Set(const TVector2& other) { *this = other; }
    void SetX(double x) { x_ = x; }
    void SetY(double y) { y_ = y; }
    void SetMagPhi(double length, double phi) {
        Set(std::fabs(length) * std::cos(phi), std::fabs(length) * std::sin(phi));
    }

    double X() const { return x_; }
    double Y() const { return y_; }
    double Px() const { return x_; }
    double Py() const { return y_; }
    double Mod2() const { return x_ * x_ + y_ * y_; }
    double Mod() const { return std::sqrt(Mod2()); }
    // Returns the azimuth, from 0 to 2 pi.
    double Phi() const { return M_PI + TMath::ATan2(-y_, -x_); }
    double DeltaPhi(const TVector2& other) const { return Phi_mpi_pi(Phi() - other.Phi()); }

    TVector2 Unit() const { return Mod2() > 0 ? *this / Mod() : TVector2(); }
    TVector2 Ort() const { return Unit(); }
    TVector2 Proj(const TVector2& other) const { return other * (*this * other / other.Mod2()); }
    TVector2 Norm(const TVector2& other) const { return *this - Proj(other); }
    TVector2 Rotate(double phi) const {
        return {x_ * std::cos(phi) - y_ * std::sin(phi), x_ * std::sin(phi) + y_ * std::cos(phi)};
    }

    static double Phi_0_2pi(double angle) {
        const double rest = std::fmod(angle, 2 * M_PI);
        return rest < 0 ? rest + 2 * M_PI : rest;
    }

    static double Phi_mpi_pi(double angle) {
        const double rest = std::fabs(angle) < 2 * M_PI ? angle : std::fmod(angle, 2 * M_PI);
        return rest >= M_PI ? rest - 2 * M_PI : rest < -M_PI ? rest + 2 * M_PI : rest;
    }

    TVector2& operator+=(const TVector2& other) {
        Set(x_ + other.x_, y_ + other.y_);
        return *this;
    }
    TVector2& operator*=(double by) {
        Set(x_ * by, y_ * by);
        return *this;
    }
    TVector2& operator/=(double by) {
        Set(x_ / by, y_ / by);
        return *this;
    }
    TVector2 operator/(double by) const { return TVector2(*this) /= by; }
    double operator*(const TVector2& other) const { return x_ * other.x_ + y_ * other.y_; }
    double operator^(const TVector2& other) const { return x_ * other.y_ - y_ * other.x_; }
    bool operator==(const TVector2& other) const { return x_ == other.x_ && y_ == other.y_; }
    SKIRRET_LINEAR(TVector2)

  private:
    double x_ = 0;
    double y_ = 0;
};

class TRotation;

namespace skirret::detail {

// The spatial part that TVector3 and TLorentzVector have in common.
class Momentum {
  public:
    using Scalar = double;

    double X() const { return at_[0]; }
    double Y() const { return at_[1]; }
    double Z() const { return at_[2]; }
    double Px() const { return X(); }
    double Py() const { return Y(); }
    double Pz() const { return Z(); }
    void SetX(double x) { at_[0] = x; }
    void SetY(double y) { at_[1] = y; }
    void SetZ(double z) { at_[2] = z; }

    double Perp2() const { return X() * X() + Y() * Y(); }
    double Perp() const { return std::sqrt(Perp2()); }
    double Pt() const { return Perp(); }
    double Phi() const { return TMath::ATan2(Y(), X()); }
    double Theta() const { return TMath::ATan2(Perp(), Z()); }
    double CosTheta() const { return length() == 0 ? 1 : Z() / length(); }
    double PseudoRapidity() const { return Eta(); }
    double Eta() const {
        const double cosine = CosTheta();
        if (cosine * cosine < 1) return -0.5 * std::log((1 - cosine) / (1 + cosine));
        return Z() == 0 ? 0 : Z() > 0 ? 1e11 : -1e11;
    }

    // Returns the squared component that is perpendicular to a direction.
    double Perp2(const Momentum& direction) const {
        const double norm = direction.along(direction);
        return std::fmax(along(*this) - (norm > 0 ? squared(along(direction)) / norm : 0), 0);
    }

    double Perp(const Momentum& direction) const { return std::sqrt(Perp2(direction)); }
    double Pt(const Momentum& direction) const { return Perp(direction); }
    double DeltaPhi(const Momentum& other) const {
        return TVector2::Phi_mpi_pi(Phi() - other.Phi());
    }
    double DrEtaPhi(const Momentum& other) const { return distance(Eta() - other.Eta(), other); }
    double Angle(const Momentum& other) const {
        const double squares = along(*this) * other.along(other);
        return squares > 0 ? std::acos(std::clamp(along(other) / std::sqrt(squares), -1., 1.)) : 0;
    }

    TVector2 EtaPhiVector() const { return {Eta(), Phi()}; }
    void SetPhi(double phi) { place(Perp() * std::cos(phi), Perp() * std::sin(phi), Z()); }
    void SetTheta(double theta) { point(length(), theta, Phi()); }
    void SetPerp(double pt) {
        if (const double old = Perp()) place(X() * (pt / old), Y() * (pt / old), Z());
    }

    void RotateX(double angle) { turn(at_[1], at_[2], angle); }
    void RotateY(double angle) { turn(at_[2], at_[0], angle); }
    void RotateZ(double angle) { turn(at_[0], at_[1], angle); }

    // Rotates around an axis, by Rodrigues' formula.
    void Rotate(double angle, Momentum axis) {
        if (axis.length() == 0) return;
        axis.stretch(1);
        const Momentum across = axis.cross(*this);
        const double sine = std::sin(angle);
        const double cosine = std::cos(angle);
        const double kept = along(axis) * (1 - cosine);
        for (int idx : {0, 1, 2}) {
            at_[idx] = at_[idx] * cosine + across.at_[idx] * sine + axis.at_[idx] * kept;
        }
    }

    // Rotates so that the z axis turns into this unit vector.
    void RotateUz(const Momentum& axis) {
        if (axis.Perp2() > 0 || axis.Z() < 0) {
            RotateY(axis.Theta());
            RotateZ(axis.Phi());
        }
    }

  protected:
    void place(double x, double y, double z) {
        at_[0] = x;
        at_[1] = y;
        at_[2] = z;
    }
    void scale(double by) { place(X() * by, Y() * by, Z() * by); }
    void shift(const Momentum& by) { place(X() + by.X(), Y() + by.Y(), Z() + by.Z()); }
    void stretch(double to) { scale(length() > 0 ? to / length() : 1); }
    void aim(double pt, double eta, double phi) {
        pt = std::fabs(pt);
        place(pt * std::cos(phi), pt * std::sin(phi), pt * std::sinh(eta));
    }

    void point(double length, double theta, double phi) {
        const double pt = length * std::sin(theta);
        place(pt * std::cos(phi), pt * std::sin(phi), length * std::cos(theta));
    }

    double along(const Momentum& other) const {
        return X() * other.X() + Y() * other.Y() + Z() * other.Z();
    }
    double length() const { return std::sqrt(along(*this)); }
    double distance(double gap, const Momentum& other) const {
        return std::sqrt(squared(gap) + squared(DeltaPhi(other)));
    }

    Momentum cross(const Momentum& other) const {
        Momentum result;
        result.place(Y() * other.Z() - Z() * other.Y(), Z() * other.X() - X() * other.Z(),
                     X() * other.Y() - Y() * other.X());
        return result;
    }

    bool equals(const Momentum& other) const { return std::equal(at_, at_ + 3, other.at_); }
    double& coordinate(unsigned idx) { return idx < 3 ? at_[idx] : out_of_bounds_item<double>(); }

  private:
    static void turn(double& x, double& y, double angle) {
        const auto turned = TVector2(x, y).Rotate(angle);
        x = turned.X();
        y = turned.Y();
    }

    double at_[3] = {};
};

}  // namespace skirret::detail

// A vector in space, stored in Cartesian coordinates.
class TVector3 : public skirret::detail::Momentum {
  public:
    TVector3() = default;
    TVector3(double x, double y, double z) { place(x, y, z); }

    void SetXYZ(double x, double y, double z) { place(x, y, z); }
    void SetPtEtaPhi(double pt, double eta, double phi) { aim(pt, eta, phi); }
    void SetPtThetaPhi(double pt, double theta, double phi) {
        place(pt * std::cos(phi), pt * std::sin(phi), theta == 0 ? 0 : pt / std::tan(theta));
    }

    void SetMagThetaPhi(double length, double theta, double phi) {
        point(std::fabs(length), theta, phi);
    }
    void SetMag(double length) { stretch(length); }

    double x() const { return X(); }
    double y() const { return Y(); }
    double z() const { return Z(); }
    double& operator[](int idx) { return coordinate(idx); }
    double& operator()(int idx) { return coordinate(idx); }
    double operator[](int idx) const { return TVector3(*this)[idx]; }
    double operator()(int idx) const { return (*this)[idx]; }
    double Mag2() const { return along(*this); }
    double Mag() const { return length(); }
    double Dot(const TVector3& other) const { return along(other); }
    double DeltaR(const TVector3& other) const { return DrEtaPhi(other); }

    TVector3 Orthogonal() const {
        const double x = std::fabs(X());
        const double y = std::fabs(Y());
        const double z = std::fabs(Z());
        if (x < y) return x < z ? TVector3(0, Z(), -Y()) : TVector3(Y(), -X(), 0);
        return y < z ? TVector3(-Z(), 0, X()) : TVector3(Y(), -X(), 0);
    }

    TVector3& Transform(const TRotation& rotation);
    TVector3& operator*=(const TRotation& rotation) { return Transform(rotation); }
    TVector2 XYvector() const { return {X(), Y()}; }
    TVector3 Unit() const { return *this * (Mag2() > 0 ? 1 / Mag() : 1); }
    TVector3 Cross(const TVector3& other) const {
        const auto product = cross(other);
        return {product.X(), product.Y(), product.Z()};
    }

    TVector3& operator+=(const TVector3& other) {
        shift(other);
        return *this;
    }
    TVector3& operator*=(double by) {
        scale(by);
        return *this;
    }
    double operator*(const TVector3& other) const { return along(other); }
    bool operator==(const TVector3& other) const { return equals(other); }
    SKIRRET_LINEAR(TVector3)
};

// A rotation in space, stored as the columns of its matrix.
class TRotation {
  public:
    double operator()(unsigned row, unsigned column) const {
        return row < 3 && column < 3 ? columns_[column][row] : 0;
    }
    double XX() const { return columns_[0].X(); }
    double XY() const { return columns_[1].X(); }
    double XZ() const { return columns_[2].X(); }
    double YX() const { return columns_[0].Y(); }
    double YY() const { return columns_[1].Y(); }
    double YZ() const { return columns_[2].Y(); }
    double ZX() const { return columns_[0].Z(); }
    double ZY() const { return columns_[1].Z(); }
    double ZZ() const { return columns_[2].Z(); }
    double PhiX() const { return columns_[0].Phi(); }
    double PhiY() const { return columns_[1].Phi(); }
    double PhiZ() const { return columns_[2].Phi(); }
    double ThetaX() const { return std::acos(ZX()); }
    double ThetaY() const { return std::acos(ZY()); }
    double ThetaZ() const { return std::acos(ZZ()); }
    bool IsIdentity() const { return *this == TRotation(); }
    bool operator==(const TRotation&) const = default;

    // Each of these is applied after the rotation so far.
    TRotation& RotateX(double angle) {
        return turn([&](auto& column) { column.RotateX(angle); });
    }
    TRotation& RotateY(double angle) {
        return turn([&](auto& column) { column.RotateY(angle); });
    }
    TRotation& RotateZ(double angle) {
        return turn([&](auto& column) { column.RotateZ(angle); });
    }
    TRotation& Rotate(double angle, const TVector3& axis) {
        return turn([&](auto& column) { column.Rotate(angle, axis); });
    }
    TRotation& RotateXEulerAngles(double phi, double theta, double psi) {
        return RotateZ(phi).RotateX(theta).RotateZ(psi);
    }
    TRotation& RotateYEulerAngles(double phi, double theta, double psi) {
        return RotateZ(phi).RotateY(theta).RotateZ(psi);
    }
    TRotation& Transform(const TRotation& other) { return *this = other * *this; }
    TRotation& RotateAxes(const TVector3& x, const TVector3& y, const TVector3& z) {
        const double flaws[] = {(x.Cross(y) - z).Mag(), x.Mag2() - 1, y.Mag2() - 1, x.Dot(y)};
        for (const double flaw : flaws) {
            if (std::fabs(flaw) > 0.002)
                skirret::detail::fail("RotateAxes needs right-handed unit axes");
        }
        return Transform(of_columns(x, y, z));
    }

    TRotation& SetToIdentity() { return *this = TRotation(); }
    TRotation& SetXEulerAngles(double phi, double theta, double psi) {
        return SetToIdentity().RotateXEulerAngles(phi, theta, psi);
    }
    TRotation& SetYEulerAngles(double phi, double theta, double psi) {
        return SetToIdentity().RotateYEulerAngles(phi, theta, psi);
    }
    TRotation& SetZAxis(const TVector3& axis, const TVector3& in_zx_plane) {
        const TVector3 z = axis.Unit();
        const TVector3 y = z.Cross(in_zx_plane).Unit();
        if (y.Mag2() == 0) skirret::detail::fail("SetZAxis needs two directions that differ");
        return *this = of_columns(y.Cross(z), y, z);
    }

    TRotation Inverse() const {
        return of_columns({XX(), XY(), XZ()}, {YX(), YY(), YZ()}, {ZX(), ZY(), ZZ()});
    }
    TRotation& Invert() { return *this = Inverse(); }
    TVector3 operator*(const TVector3& v) const {
        return columns_[0] * v.X() + columns_[1] * v.Y() + columns_[2] * v.Z();
    }
    TRotation operator*(TRotation other) const {
        return other.turn([&](auto& column) { column = *this * column; });
    }
    TRotation& operator*=(const TRotation& other) { return *this = *this * other; }

  private:
    static TRotation of_columns(const TVector3& x, const TVector3& y, const TVector3& z) {
        TRotation rotation;
        rotation.columns_ = {x, y, z};
        return rotation;
    }

    template <class Change>
    TRotation& turn(Change change) {
        for (TVector3& column : columns_) change(column);
        return *this;
    }

    std::array<TVector3, 3> columns_ = {TVector3(1, 0, 0), TVector3(0, 1, 0), TVector3(0, 0, 1)};
};

inline TVector3& TVector3::Transform(const TRotation& rotation) { return *this = rotation * *this; }

// A four-vector, stored as a Cartesian momentum and an energy.
class TLorentzVector : public skirret::detail::Momentum {
  public:
    TLorentzVector() = default;
    TLorentzVector(double x, double y, double z, double energy) { SetXYZT(x, y, z, energy); }
    TLorentzVector(const TVector3& momentum, double energy) : Momentum(momentum), energy_(energy) {}

    void SetXYZT(double x, double y, double z, double t) {
        place(x, y, z);
        energy_ = t;
    }
    void SetPxPyPzE(double x, double y, double z, double energy) { SetXYZT(x, y, z, energy); }
    void SetXYZM(double x, double y, double z, double mass) {
        place(x, y, z);
        set_mass(mass);
    }
    void SetPtEtaPhiM(double pt, double eta, double phi, double mass) {
        aim(pt, eta, phi);
        set_mass(mass);
    }
    void SetPtEtaPhiE(double pt, double eta, double phi, double energy) {
        aim(pt, eta, phi);
        SetE(energy);
    }
    void SetVect(const TVector3& momentum) { place(momentum.X(), momentum.Y(), momentum.Z()); }
    void SetVectM(const TVector3& momentum, double mass) {
        SetVect(momentum);
        set_mass(mass);
    }
    void SetVectMag(const TVector3& momentum, double mass) { SetVectM(momentum, mass); }
    void SetPx(double x) { SetX(x); }
    void SetPy(double y) { SetY(y); }
    void SetPz(double z) { SetZ(z); }
    void SetE(double energy) { energy_ = energy; }
    void SetT(double t) { energy_ = t; }
    void SetRho(double length) { stretch(length); }

    double& operator[](int idx) { return idx == 3 ? energy_ : coordinate(idx); }
    double& operator()(int idx) { return (*this)[idx]; }
    double operator[](int idx) const { return TLorentzVector(*this)[idx]; }
    double operator()(int idx) const { return (*this)[idx]; }
    double E() const { return energy_; }
    double T() const { return energy_; }
    double Energy() const { return energy_; }
    double P() const { return length(); }
    double Rho() const { return length(); }
    double M2() const { return E() * E() - along(*this); }
    double M() const { return skirret::detail::signed_root(M2()); }
    double Mag2() const { return M2(); }
    double Mag() const { return M(); }
    double Mt2() const { return E() * E() - Z() * Z(); }
    double Mt() const { return skirret::detail::signed_root(Mt2()); }
    double Et2() const { return Perp2() == 0 ? 0 : E() * E() * Perp2() / along(*this); }
    double Et() const { return E() < 0 ? -std::sqrt(Et2()) : std::sqrt(Et2()); }
    double Beta() const { return P() / E(); }
    double Gamma() const { return 1 / std::sqrt(1 - Beta() * Beta()); }
    double Rapidity() const { return 0.5 * std::log(Plus() / Minus()); }
    double Plus() const { return E() + Z(); }
    double Minus() const { return E() - Z(); }

    double Dot(const TLorentzVector& other) const { return E() * other.E() - along(other); }
    double DrRapidityPhi(const TLorentzVector& other) const {
        return distance(Rapidity() - other.Rapidity(), other);
    }

    double DeltaR(const TLorentzVector& other, bool uses_rapidity = false) const {
        return uses_rapidity ? DrRapidityPhi(other) : DrEtaPhi(other);
    }

    TVector3 Vect() const { return {X(), Y(), Z()}; }
    TLorentzVector& Transform(const TRotation& rotation) {
        SetVect(rotation * Vect());
        return *this;
    }
    TLorentzVector& operator*=(const TRotation& rotation) { return Transform(rotation); }
    TVector3 BoostVector() const { return {X() / E(), Y() / E(), Z() / E()}; }
    void Boost(double x, double y, double z) { Boost({x, y, z}); }
    void Boost(const TVector3& beta) {
        const double gamma = 1 / std::sqrt(1 - beta.Mag2());
        const double forward = along(beta);
        shift(beta * (gamma * (gamma / (1 + gamma) * forward + E())));
        energy_ = gamma * (E() + forward);
    }

    TLorentzVector& operator+=(const TLorentzVector& other) {
        shift(other);
        energy_ += other.E();
        return *this;
    }
    TLorentzVector& operator*=(double by) {
        scale(by);
        energy_ *= by;
        return *this;
    }
    double operator*(const TLorentzVector& other) const { return Dot(other); }
    bool operator==(const TLorentzVector& other) const { return equals(other) && E() == other.E(); }
    SKIRRET_LINEAR(TLorentzVector)

  private:
    void set_mass(double mass) {
        energy_ = std::sqrt(std::max(along(*this) + mass * std::fabs(mass), 0.));
    }

    double energy_ = 0;
};

#undef SKIRRET_LINEAR
