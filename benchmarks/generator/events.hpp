// NanoAOD-like events: on average 3 jets, 1.4 muons and 0.25 electrons.
#pragma once

#include <vector>

#include "collection.hpp"
#include "leptons.hpp"
#include "physics.hpp"

struct Jet {
    float pt, eta, phi, mass, btag;
    int id;
};

// The count is geometric: its long tail is what makes combinations of jets expensive.
inline std::vector<Jet> draw_jets(TRandom& random) {
    std::vector<Jet> jets;
    while (random.Rndm() < 0.75) {
        const double pt = falling_pt(random, 15, 40);
        jets.push_back({
            .pt = rounded(pt, 10),
            .eta = rounded(central_eta(random, 4.7), 12),
            .phi = rounded(any_phi(random), 12),
            .mass = rounded(pt * random.Uniform(0.08, 0.25), 10),
            .btag = rounded(std::pow(random.Rndm(), 4), 10),
            .id = random.Rndm() < 0.9 ? 6 : 2,
        });
    }
    return jets;
}

inline std::vector<Lepton> draw_leptons(TRandom& random, double mass, double mean_count,
                                        double z_boson_share) {
    std::vector<Lepton> leptons;
    if (random.Rndm() < z_boson_share) add_lepton_pair(random, leptons, mass, z_boson_mass(random));
    add_stray_leptons(random, leptons, mass, random.Poisson(mean_count - 2 * z_boson_share));
    return leptons;
}

inline void fill_events(TTree& tree, TRandom& random, Long64_t entries) {
    UInt_t run, luminosity_block;
    ULong64_t event = 0;
    int vertices;
    float vertex_z, met_pt, met_phi, met_sum_et, met_significance;
    bool triggered;
    tree.Branch("run", &run);
    tree.Branch("luminosityBlock", &luminosity_block);
    tree.Branch("event", &event);
    tree.Branch("PV_npvs", &vertices);
    tree.Branch("PV_z", &vertex_z);
    tree.Branch("MET_pt", &met_pt);
    tree.Branch("MET_phi", &met_phi);
    tree.Branch("MET_sumEt", &met_sum_et);
    tree.Branch("MET_significance", &met_significance);
    tree.Branch("HLT_IsoMu24", &triggered);

    Collection<Jet> jets(tree, "Jet");
    jets.with("pt", &Jet::pt)
        .with("eta", &Jet::eta)
        .with("phi", &Jet::phi)
        .with("mass", &Jet::mass)
        .with("btag", &Jet::btag)
        .with("jetId", &Jet::id);
    Collection<Lepton> muons(tree, "Muon"), electrons(tree, "Electron");
    for (auto* leptons : {&muons, &electrons}) {
        with_kinematics(*leptons)
            .with("pfRelIso03_all", &Lepton::isolation)
            .with("dxy", &Lepton::dxy)
            .with("dz", &Lepton::dz)
            .with("tightId", &Lepton::tight);
    }

    for (Long64_t entry = 0; entry < entries; ++entry) {
        run = 194'050 + entry / 500'000;
        luminosity_block = 1 + entry % 500'000 / 1'000;
        event += 1 + random.Integer(2'000);
        vertices = 1 + random.Poisson(14);
        vertex_z = rounded(random.Gaus(0, 5), 12);
        const double resolution = falling_pt(random, 12, 12);
        met_pt = resolution * std::sqrt(random.Exp(2));  // The length of a Gaussian 2-vector.
        met_phi = rounded(any_phi(random), 12);
        met_sum_et = rounded(falling_pt(random, 200, 900), 10);
        met_significance = rounded(std::pow(met_pt / resolution, 2), 10);
        triggered = random.Rndm() < 0.4;
        jets.set(draw_jets(random));
        muons.set(draw_leptons(random, kMuonMass, 1.4, 0.15));
        electrons.set(draw_leptons(random, kElectronMass, 0.25, 0.03));
        tree.Fill();
    }
}
