// The queries as hand-written event loops over ROOT's readers.

#include <TFile.h>

#include <array>
#include <map>
#include <stdexcept>
#include <string>

#include "axes.hpp"
#include "columns.hpp"
#include "kinematics.hpp"
#include "worker.hpp"

namespace {

TH1D histogram(Axis axis) { return {"", "", axis.bins, axis.low, axis.high}; }

// A column of the four-momenta of `Jet` or `Muon`.
auto particles(auto& table, const std::string& name) {
    return [pt = list<float>(table, name + "_pt"), eta = list<float>(table, name + "_eta"),
            phi = list<float>(table, name + "_phi"), mass = list<float>(table, name + "_mass"),
            momenta = Momenta()](Entry entry) mutable {
        return momenta(pt(entry), eta(entry), phi(entry), mass(entry));
    };
}

Histograms adl1(auto& events) {
    auto met = number<float>(events, "MET_pt");
    TH1D result = histogram(kMet);
    for (const Entry entry : entries(events)) result.Fill(met(entry));
    return {result};
}

Histograms adl2(auto& events) {
    auto jet_pt = list<float>(events, "Jet_pt");
    TH1D result = histogram(kJetPt);
    for (const Entry entry : entries(events)) {
        for (const float pt : jet_pt(entry)) result.Fill(pt);
    }
    return {result};
}

Histograms adl3(auto& events) {
    auto jet_pt = list<float>(events, "Jet_pt");
    auto jet_eta = list<float>(events, "Jet_eta");
    TH1D result = histogram(kJetPt);
    for (const Entry entry : entries(events)) {
        const Floats pt = jet_pt(entry), eta = jet_eta(entry);
        for (std::size_t i = 0; i < pt.size(); ++i) {
            if (std::abs(eta[i]) < 1) result.Fill(pt[i]);
        }
    }
    return {result};
}

Histograms adl4(auto& events) {
    auto jet_pt = list<float>(events, "Jet_pt");
    auto met = number<float>(events, "MET_pt");
    TH1D result = histogram(kMet);
    for (const Entry entry : entries(events)) {
        if (has_two_hard_jets(jet_pt(entry))) result.Fill(met(entry));
    }
    return {result};
}

Histograms adl5(auto& events) {
    auto muon_count = counter(events, "nMuon");
    auto muons = particles(events, "Muon");
    auto charge = list<int>(events, "Muon_charge");
    auto met = number<float>(events, "MET_pt");
    TH1D result = histogram(kMet);
    for (const Entry entry : entries(events)) {
        if (muon_count(entry) < 2) continue;
        if (has_z_candidate(muons(entry), charge(entry))) result.Fill(met(entry));
    }
    return {result};
}

Histograms adl6(auto& events) {
    auto jet_count = counter(events, "nJet");
    auto jets = particles(events, "Jet");
    auto jet_btag = list<float>(events, "Jet_btag");
    TH1D pt = histogram(kTrijetPt), btag = histogram(kBtag);
    for (const Entry entry : entries(events)) {
        if (jet_count(entry) < 3) continue;
        const Trijet top = top_candidate(jets(entry));
        pt.Fill(top.pt);
        btag.Fill(top.highest(jet_btag(entry)));
    }
    return {pt, btag};
}

auto directions(auto& table, const std::string& name) {
    return [pt = list<float>(table, name + "_pt"), eta = list<float>(table, name + "_eta"),
            phi = list<float>(table, name + "_phi")](Entry entry) mutable {
        return Directions{pt(entry), eta(entry), phi(entry)};
    };
}

Histograms adl7(auto& events) {
    auto jets = directions(events, "Jet");
    auto muons = directions(events, "Muon");
    auto electrons = directions(events, "Electron");
    TH1D result = histogram(kJetSum);
    for (const Entry entry : entries(events)) {
        result.Fill(isolated_jets_pt(jets(entry), muons(entry), electrons(entry)));
    }
    return {result};
}

auto leptons(auto& table, const std::string& name) {
    return [along = directions(table, name), mass = list<float>(table, name + "_mass"),
            charge = list<int>(table, name + "_charge")](Entry entry) mutable {
        const auto [pt, eta, phi] = along(entry);
        return Leptons{pt, eta, phi, mass(entry), charge(entry)};
    };
}

Histograms adl8(auto& events) {
    auto muon_count = counter(events, "nMuon");
    auto electron_count = counter(events, "nElectron");
    auto muons = leptons(events, "Muon");
    auto electrons = leptons(events, "Electron");
    auto met_pt = number<float>(events, "MET_pt");
    auto met_phi = number<float>(events, "MET_phi");
    Momenta momenta;
    TH1D result = histogram(kMet);
    for (const Entry entry : entries(events)) {
        if (muon_count(entry) + electron_count(entry) <= 2) continue;
        const Lepton extra = extra_lepton({muons(entry), electrons(entry)}, momenta);
        if (extra.pt >= 0) result.Fill(extra.transverse_mass(met_pt(entry), met_phi(entry)));
    }
    return {result};
}

// A column that says whether the hadron `h` passes for a kaon.
auto identification(auto& table, const std::string& h) {
    return
        [is_muon = number<int>(table, h + "_isMuon"), prob_k = number<double>(table, h + "_ProbK"),
         prob_pi = number<double>(table, h + "_ProbPi")](Entry entry) mutable {
            return !is_muon(entry) && prob_k(entry) > 0.5 && prob_pi(entry) < 0.5;
        };
}

// A column of the four-momentum of the hadron `h`, taken as a kaon.
auto kaons(auto& table, const std::string& h) {
    return [px = number<double>(table, h + "_PX"), py = number<double>(table, h + "_PY"),
            pz = number<double>(table, h + "_PZ")](Entry entry) mutable {
        return kaon(px(entry), py(entry), pz(entry));
    };
}

Histograms lhcb(auto& candidates) {
    std::array is_kaon{identification(candidates, "H1"), identification(candidates, "H2"),
                       identification(candidates, "H3")};
    std::array momentum{kaons(candidates, "H1"), kaons(candidates, "H2"), kaons(candidates, "H3")};
    TH1D result = histogram(kBMass);
    for (const Entry entry : entries(candidates)) {
        if (is_kaon[0](entry) && is_kaon[1](entry) && is_kaon[2](entry)) {
            result.Fill((momentum[0](entry) + momentum[1](entry) + momentum[2](entry)).mass());
        }
    }
    return {result};
}

Histograms floats(auto& values) {
    auto x = number<float>(values, "x");
    TH1D result = histogram(kGaussian);
    for (const Entry entry : entries(values)) result.Fill(x(entry));
    return {result};
}

template <class Table>
Histograms run_on(Table& table, const std::string& query) {
    static const std::map<std::string, Histograms (*)(Table&)> queries = {
        {"adl1", adl1}, {"adl2", adl2}, {"adl3", adl3}, {"adl4", adl4}, {"adl5", adl5},
        {"adl6", adl6}, {"adl7", adl7}, {"adl8", adl8}, {"lhcb", lhcb}, {"floats", floats},
    };
    return queries.at(query)(table);
}

Histograms run(const Job& job) {
    if (job.format == "rntuple") {
        return run_on(*ROOT::RNTupleReader::Open(job.table, job.path), job.query);
    }
    TFile file(job.path.c_str());
    auto* tree = file.Get<TTree>(job.table.c_str());
    if (!tree) throw std::runtime_error("no tree " + job.table + " in " + job.path);
    tree->SetCacheSize(0);  // Over a warm page cache, it would only add a copy.
    return run_on(*tree, job.query);
}

}  // namespace

int main(int argc, char** argv) { return serve(argc, argv, run); }
