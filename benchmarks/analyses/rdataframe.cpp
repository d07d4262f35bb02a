// The queries in RDataFrame at its fastest: every column is typed, so nothing is compiled at run
// time, and loops take the place of RVec temporaries.

#include <ROOT/RDataFrame.hxx>
#include <ROOT/RVec.hxx>
#include <map>
#include <string>

#include "axes.hpp"
#include "kinematics.hpp"
#include "worker.hpp"

namespace {

using ROOT::RDataFrame;
using ROOT::RVecF;
using ROOT::RVecI;

ROOT::RDF::TH1DModel model(Axis axis) { return {"", "", axis.bins, axis.low, axis.high}; }

Histograms adl1(RDataFrame& events) { return {*events.Histo1D<float>(model(kMet), "MET_pt")}; }

Histograms adl2(RDataFrame& events) { return {*events.Histo1D<RVecF>(model(kJetPt), "Jet_pt")}; }

Histograms adl3(RDataFrame& events) {
    const auto central = [](const RVecF& pt, const RVecF& eta) {
        RVecF selected;
        for (std::size_t i = 0; i < pt.size(); ++i) {
            if (std::abs(eta[i]) < 1) selected.push_back(pt[i]);
        }
        return selected;
    };
    return {*events.Define("central_pt", central, {"Jet_pt", "Jet_eta"})
                 .Histo1D<RVecF>(model(kJetPt), "central_pt")};
}

Histograms adl4(RDataFrame& events) {
    return {*events.Filter([](const RVecF& pt) { return has_two_hard_jets(pt); }, {"Jet_pt"})
                 .Histo1D<float>(model(kMet), "MET_pt")};
}

Histograms adl5(RDataFrame& events) {
    Momenta momenta;
    const auto has_z = [&](const RVecF& pt, const RVecF& eta, const RVecF& phi, const RVecF& mass,
                           const RVecI& charge) {
        return has_z_candidate(momenta(pt, eta, phi, mass), charge);
    };
    return {*events.Filter([](unsigned muons) { return muons >= 2; }, {"nMuon"})
                 .Filter(has_z, {"Muon_pt", "Muon_eta", "Muon_phi", "Muon_mass", "Muon_charge"})
                 .Histo1D<float>(model(kMet), "MET_pt")};
}

Histograms adl6(RDataFrame& events) {
    Momenta momenta;
    const auto top = [&](const RVecF& pt, const RVecF& eta, const RVecF& phi, const RVecF& mass) {
        return top_candidate(momenta(pt, eta, phi, mass));
    };
    const auto highest = [](const Trijet& top, const RVecF& values) { return top.highest(values); };
    auto tops = events.Filter([](unsigned jets) { return jets >= 3; }, {"nJet"})
                    .Define("top", top, {"Jet_pt", "Jet_eta", "Jet_phi", "Jet_mass"})
                    .Define("top_pt", [](const Trijet& top) { return top.pt; }, {"top"})
                    .Define("top_btag", highest, {"top", "Jet_btag"});
    auto pt = tops.Histo1D<float>(model(kTrijetPt), "top_pt");
    auto btag = tops.Histo1D<float>(model(kBtag), "top_btag");
    return {*pt, *btag};
}

Histograms adl7(RDataFrame& events) {
    const auto directions = [](const RVecF& pt, const RVecF& eta, const RVecF& phi) {
        return Directions{pt, eta, phi};
    };
    ROOT::RDF::RNode defined = events;
    for (const std::string kind : {"Jet", "Muon", "Electron"}) {
        defined = defined.Define(kind + "s", directions, {kind + "_pt", kind + "_eta", kind + "_phi"});
    }
    return {*defined.Define("ht", isolated_jets_pt, {"Jets", "Muons", "Electrons"})
                 .Histo1D<float>(model(kJetSum), "ht")};
}

Histograms adl8(RDataFrame& events) {
    const auto leptons = [](const RVecF& pt, const RVecF& eta, const RVecF& phi, const RVecF& mass,
                            const RVecI& charge) { return Leptons{pt, eta, phi, mass, charge}; };
    Momenta momenta;
    const auto extra = [&](const Leptons& muons, const Leptons& electrons) {
        return extra_lepton({muons, electrons}, momenta);
    };
    const auto mass = [](Lepton lepton, float pt, float phi) {
        return lepton.transverse_mass(pt, phi);
    };
    ROOT::RDF::RNode selected =
        events.Filter([](unsigned muons, unsigned electrons) { return muons + electrons > 2; },
                      {"nMuon", "nElectron"});
    for (const std::string kind : {"Muon", "Electron"}) {
        selected = selected.Define(
            kind + "s", leptons,
            {kind + "_pt", kind + "_eta", kind + "_phi", kind + "_mass", kind + "_charge"});
    }
    return {*selected.Define("extra", extra, {"Muons", "Electrons"})
                 .Filter([](Lepton lepton) { return lepton.pt >= 0; }, {"extra"})
                 .Define("mt", mass, {"extra", "MET_pt", "MET_phi"})
                 .Histo1D<double>(model(kMet), "mt")};
}

Histograms lhcb(RDataFrame& candidates) {
    using Kaon = const Momentum<double>&;
    ROOT::RDF::RNode selected = candidates;
    for (const std::string h : {"H1", "H2", "H3"}) {
        selected = selected.Filter([](int is_muon) { return !is_muon; }, {h + "_isMuon"})
                       .Filter([](double prob_k) { return prob_k > 0.5; }, {h + "_ProbK"})
                       .Filter([](double prob_pi) { return prob_pi < 0.5; }, {h + "_ProbPi"})
                       .Define(h, kaon, {h + "_PX", h + "_PY", h + "_PZ"});
    }
    const auto mass = [](Kaon first, Kaon second, Kaon third) {
        return (first + second + third).mass();
    };
    return {
        *selected.Define("B_M", mass, {"H1", "H2", "H3"}).Histo1D<double>(model(kBMass), "B_M")};
}

Histograms floats(RDataFrame& values) { return {*values.Histo1D<float>(model(kGaussian), "x")}; }

Histograms run(const Job& job) {
    static const std::map<std::string, Histograms (*)(RDataFrame&)> queries = {
        {"adl1", adl1}, {"adl2", adl2}, {"adl3", adl3}, {"adl4", adl4}, {"adl5", adl5},
        {"adl6", adl6}, {"adl7", adl7}, {"adl8", adl8}, {"lhcb", lhcb}, {"floats", floats},
    };
    RDataFrame frame(job.table, job.path);
    return queries.at(job.query)(frame);
}

}  // namespace

int main(int argc, char** argv) { return serve(argc, argv, run); }
