// The Higgs recoil in the manner of FCCAnalyses. Whoever includes this has the classes.
#pragma once

#include <TLorentzVector.h>

#include <ROOT/RVec.hxx>
#include <cmath>

using Particles = ROOT::RVec<edm4hep::ReconstructedParticleData>;

inline TLorentzVector four_vector(const edm4hep::ReconstructedParticleData& particle) {
    TLorentzVector vector;
    vector.SetXYZM(particle.momentum.x, particle.momentum.y, particle.momentum.z, particle.mass);
    return vector;
}

inline Particles hard_ones(const ROOT::RVec<podio::ObjectID>& ids, const Particles& all) {
    Particles chosen;
    for (const auto& id : ids) {
        const auto& particle = all[id.index];
        if (std::hypot(particle.momentum.x, particle.momentum.y) > 10) chosen.push_back(particle);
    }
    return chosen;
}

inline bool is_opposite_pair(const Particles& muons) {
    return muons.size() == 2 && muons[0].charge != muons[1].charge;
}

inline double recoil_mass(const Particles& muons) {
    return (TLorentzVector(0, 0, 0, 240) - four_vector(muons[0]) - four_vector(muons[1])).M();
}
