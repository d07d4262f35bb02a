// Just enough physics for the samples to select and compress like recorded data. Units are GeV.
//
// Each random number is drawn in its own statement or between braces, where C++ fixes the order
// of evaluation, so that a seed means the same to every compiler.
#pragma once

#include <Math/Vector4D.h>
#include <Math/VectorUtil.h>
#include <TRandom.h>

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <numbers>

using FourVector = ROOT::Math::PxPyPzEVector;

constexpr double kElectronMass = 0.000511;
constexpr double kMuonMass = 0.105658;

// Rounds to `bits` of mantissa, as NanoAOD does to make its floats compress.
inline float rounded(float value, int bits) {
    const std::uint32_t step = 1u << (23 - bits);
    return std::bit_cast<float>((std::bit_cast<std::uint32_t>(value) + step / 2) & ~(step - 1));
}

// A power-law spectrum above `threshold`, whose mean lies `scale / 2` higher.
inline double falling_pt(TRandom& random, double threshold, double scale) {
    return threshold + scale * (1 / std::cbrt(random.Rndm()) - 1);
}

inline double central_eta(TRandom& random, double limit) {
    while (true) {
        const double eta = random.Gaus(0, 0.6 * limit);
        if (std::abs(eta) < limit) return eta;
    }
}

inline double any_phi(TRandom& random) {
    return random.Uniform(-std::numbers::pi, std::numbers::pi);
}

inline int any_charge(TRandom& random) { return random.Rndm() < 0.5 ? -1 : 1; }

inline FourVector particle(TRandom& random, double pt, double eta, double mass) {
    return FourVector(ROOT::Math::PtEtaPhiMVector(pt, eta, any_phi(random), mass));
}

// An isotropic two-body decay, seen from the laboratory.
inline std::array<FourVector, 2> decay(TRandom& random, const FourVector& parent, double mass1,
                                       double mass2) {
    const double energy1 = (parent.M2() + mass1 * mass1 - mass2 * mass2) / (2 * parent.M());
    double x, y, z;
    random.Sphere(x, y, z, std::sqrt(energy1 * energy1 - mass1 * mass1));
    const auto first =
        ROOT::Math::VectorUtil::boost(FourVector(x, y, z, energy1), -parent.BoostToCM());
    return {first, parent - first};
}

inline double z_boson_mass(TRandom& random) {
    while (true) {
        const double mass = random.BreitWigner(91.19, 2.5);
        if (mass > 40 && mass < 200) return mass * random.Gaus(1, 0.012);
    }
}
