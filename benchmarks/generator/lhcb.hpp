// B candidates with the 26 flat columns of LHCb's open B -> hhh ntuple. Momenta are stored in MeV.
#pragma once

#include <TTree.h>

#include <array>
#include <string>

#include "physics.hpp"

constexpr double kKaonMass = 0.493677;
constexpr double kBMesonMass = 5.279;

struct Hadron {
    double px, py, pz, prob_k, prob_pi;
    int charge, is_muon;
    double ip_chi2;
};

// A classifier's output, which piles up at the right answer.
inline double probability(TRandom& random, bool truth) {
    const double doubt = std::pow(random.Rndm(), 5);
    return truth ? 1 - doubt : doubt;
}

inline Hadron record_hadron(TRandom& random, const FourVector& p, int charge, bool is_kaon) {
    return {
        .px = 1000 * p.Px(),
        .py = 1000 * p.Py(),
        .pz = 1000 * p.Pz(),
        .prob_k = probability(random, is_kaon),
        .prob_pi = probability(random, !is_kaon),
        .charge = charge,
        .is_muon = random.Rndm() < 0.1,
        .ip_chi2 = 1 + std::exp(random.Gaus(4, 2)),
    };
}

inline std::array<FourVector, 3> three_kaons(TRandom& random, double mass) {
    const double pt = falling_pt(random, 1, 10);
    const FourVector parent = particle(random, pt, random.Uniform(2, 5), mass);
    const double pair_mass = random.Uniform(2.01 * kKaonMass, mass - 1.01 * kKaonMass);
    const auto [first, pair] = decay(random, parent, kKaonMass, pair_mass);
    const auto [second, third] = decay(random, pair, kKaonMass, kKaonMass);
    return {first, second, third};
}

inline void fill_lhcb(TTree& tree, TRandom& random, Long64_t entries) {
    double flight_distance, vertex_chi2;
    std::array<Hadron, 3> hadrons;
    tree.Branch("B_FlightDistance", &flight_distance);
    tree.Branch("B_VertexChi2", &vertex_chi2);
    for (int number = 1; Hadron& hadron : hadrons) {
        const std::string prefix = "H" + std::to_string(number++) + "_";
        tree.Branch((prefix + "PX").c_str(), &hadron.px);
        tree.Branch((prefix + "PY").c_str(), &hadron.py);
        tree.Branch((prefix + "PZ").c_str(), &hadron.pz);
        tree.Branch((prefix + "ProbK").c_str(), &hadron.prob_k);
        tree.Branch((prefix + "ProbPi").c_str(), &hadron.prob_pi);
        tree.Branch((prefix + "Charge").c_str(), &hadron.charge);
        tree.Branch((prefix + "isMuon").c_str(), &hadron.is_muon);
        tree.Branch((prefix + "IPChi2").c_str(), &hadron.ip_chi2);
    }

    for (Long64_t entry = 0; entry < entries; ++entry) {
        // Most candidates are chance combinations of pions and kaons.
        const bool is_signal = random.Rndm() < 0.01;
        const double mass = is_signal ? random.Gaus(kBMesonMass, 0.02) : random.Uniform(4.9, 6.3);
        const auto momenta = three_kaons(random, mass);
        const int charge = any_charge(random);
        flight_distance = 1 + random.Exp(10);
        vertex_chi2 = random.Uniform(0, 12);
        for (int i = 0; i < 3; ++i) {
            const bool is_kaon = is_signal || random.Rndm() < 0.25;
            hadrons[i] = record_hadron(random, momenta[i], i == 1 ? -charge : charge, is_kaon);
        }
        tree.Fill();
    }
}
