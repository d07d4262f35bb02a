// The C++ of the queries, as an analyst would write it for ROOT.
#pragma once

#include <Math/Vector4D.h>
#include <TRandom3.h>

#include <ROOT/RVec.hxx>

using ROOT::RVecF;
using ROOT::RVecI;
using Vector = ROOT::Math::PtEtaPhiMVector;

struct Trijet {
    float pt, btag;
};

// The one whose mass is nearest the top quark's.
inline Trijet best_trijet(const ROOT::RVec<ROOT::Math::XYZTVector>& jets, const RVecF& btags) {
    Trijet best{};
    double least = INFINITY;
    for (size_t i = 0; i < jets.size(); ++i) {
        for (size_t j = i + 1; j < jets.size(); ++j) {
            for (size_t k = j + 1; k < jets.size(); ++k) {
                const auto sum = jets[i] + jets[j] + jets[k];
                if (const double gap = std::abs(sum.M() - 172.5); gap < least) {
                    least = gap;
                    best = {float(sum.Pt()), std::max({btags[i], btags[j], btags[k]})};
                }
            }
        }
    }
    return best;
}

// For each jet, whether no lepton above 10 GeV is within 0.4 of it.
inline RVecI are_isolated(const RVecF& jet_eta, const RVecF& jet_phi, const RVecF& pt,
                          const RVecF& eta, const RVecF& phi) {
    RVecI isolated(jet_eta.size(), 1);
    for (size_t jet = 0; jet < jet_eta.size(); ++jet) {
        for (size_t lepton = 0; lepton < pt.size(); ++lepton) {
            if (pt[lepton] > 10 &&
                ROOT::VecOps::DeltaR(jet_eta[jet], eta[lepton], jet_phi[jet], phi[lepton]) < 0.4) {
                isolated[jet] = 0;
            }
        }
    }
    return isolated;
}

// The hardest lepton outside of the opposite pair of one flavour whose mass is nearest the Z's, or
// -1.
inline int extra_lepton(const RVecF& pt, const RVecF& eta, const RVecF& phi, const RVecF& mass,
                        const RVecI& charge, const RVecI& flavour) {
    const auto leptons = ROOT::VecOps::Construct<Vector>(pt, eta, phi, mass);
    const int count = pt.size();
    int first = -1, second = -1, extra = -1;
    double least = INFINITY;
    for (int i = 0; i < count; ++i) {
        for (int j = i + 1; j < count; ++j) {
            if (charge[i] == charge[j] || flavour[i] != flavour[j]) continue;
            if (const double gap = std::abs((leptons[i] + leptons[j]).M() - 91.2); gap < least) {
                least = gap, first = i, second = j;
            }
        }
    }
    for (int i = 0; i < count && first >= 0; ++i) {
        if (i != first && i != second && (extra < 0 || pt[i] > pt[extra])) extra = i;
    }
    return extra;
}

TRandom3 dice;

// The first entry starts the numbers again, so that every run has the same.
inline float smeared(float value, bool restarts = false) {
    if (restarts) dice.SetSeed(1);
    return value * dice.Uniform(0.9, 1.1);
}

inline ROOT::RVecF smeared_list(ROOT::RVecF values, bool restarts = false) {
    if (restarts) dice.SetSeed(1);
    for (float& value : values) value = smeared(value);
    return values;
}
