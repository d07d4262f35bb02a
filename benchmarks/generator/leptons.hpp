// Muons and electrons as a detector like CMS records them.
#pragma once

#include <algorithm>
#include <vector>

#include "collection.hpp"
#include "physics.hpp"

constexpr double kLeptonMinPt = 3;
constexpr double kLeptonMaxEta = 2.4;

struct Lepton {
    float pt, eta, phi, mass;
    int charge;
    float isolation, dxy, dz;
    bool tight;
};

inline Lepton record_lepton(TRandom& random, const FourVector& p, double mass, int charge) {
    return {
        .pt = static_cast<float>(p.Pt()),  // NanoAOD keeps this one at full precision.
        .eta = rounded(p.Eta(), 12),
        .phi = rounded(p.Phi(), 12),
        .mass = rounded(mass, 10),
        .charge = charge,
        .isolation = rounded(random.Exp(0.2), 10),
        .dxy = rounded(random.Gaus(0, 0.01), 10),
        .dz = rounded(random.Gaus(0, 0.03), 10),
        .tight = random.Rndm() < 0.7,
    };
}

// Adds `count` leptons that have nothing to do with each other.
inline void add_stray_leptons(TRandom& random, std::vector<Lepton>& leptons, double mass,
                              int count) {
    for (int i = 0; i < count; ++i) {
        const double pt = falling_pt(random, kLeptonMinPt, 20);
        const FourVector p = particle(random, pt, central_eta(random, kLeptonMaxEta), mass);
        leptons.push_back(record_lepton(random, p, mass, any_charge(random)));
    }
}

// Adds the two leptons of a neutral parent's decay, both within the detector's acceptance.
inline void add_lepton_pair(TRandom& random, std::vector<Lepton>& leptons, double mass,
                            double parent_mass) {
    const auto accepted = [](const FourVector& p) {
        return p.Pt() > kLeptonMinPt && std::abs(p.Eta()) < kLeptonMaxEta;
    };
    while (true) {
        const double pt = falling_pt(random, 0, 30);
        const FourVector parent = particle(random, pt, random.Gaus(0, 2), parent_mass);
        const auto pair = decay(random, parent, mass, mass);
        if (std::ranges::all_of(pair, accepted)) {
            leptons.push_back(record_lepton(random, pair[0], mass, +1));
            leptons.push_back(record_lepton(random, pair[1], mass, -1));
            return;
        }
    }
}

inline Collection<Lepton>& with_kinematics(Collection<Lepton>& leptons) {
    return leptons.with("pt", &Lepton::pt)
        .with("eta", &Lepton::eta)
        .with("phi", &Lepton::phi)
        .with("mass", &Lepton::mass)
        .with("charge", &Lepton::charge);
}
