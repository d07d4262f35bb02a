// The demo's dimuon spectrum: the J/psi, the Upsilon and the Z over a continuum.
#pragma once

#include <vector>

#include "collection.hpp"
#include "leptons.hpp"
#include "physics.hpp"

inline double dimuon_mass(TRandom& random) {
    const auto measured = [&](double mass) { return mass * random.Gaus(1, 0.012); };
    const double source = random.Rndm();
    if (source < 0.18) return measured(3.097);   // J/psi
    if (source < 0.20) return measured(3.686);   // psi(2S)
    if (source < 0.29) return measured(9.460);   // Upsilon(1S)
    if (source < 0.32) return measured(10.023);  // Upsilon(2S)
    if (source < 0.50) return z_boson_mass(random);
    return 2 * kMuonMass + std::exp(random.Gaus(1.8, 1.2));
}

inline void fill_dimuon(TTree& tree, TRandom& random, Long64_t entries) {
    Collection<Lepton> collection(tree, "Muon");
    with_kinematics(collection);

    for (Long64_t entry = 0; entry < entries; ++entry) {
        std::vector<Lepton> muons;
        const bool has_pair = random.Rndm() < 0.8;
        if (has_pair) add_lepton_pair(random, muons, kMuonMass, dimuon_mass(random));
        // Strays give the cuts something to reject: other counts, and equal charges.
        add_stray_leptons(random, muons, kMuonMass, random.Poisson(has_pair ? 0.1 : 1.8));
        for (auto& muon : muons) muon.pt = rounded(muon.pt, 10);  // The file lives in git.
        collection.set(muons);
        tree.Fill();
    }
}
