// A frame with the columns of a NanoAOD, from any layout: what `layouts.py` does, with typed
// lambdas.
#pragma once

#include <ROOT/RDataFrame.hxx>
#include <algorithm>
#include <string>
#include <vector>

using Node = ROOT::RDF::RNode;
using ROOT::RVecF;
using ROOT::RVecI;

struct Layout {
    bool is_physlite;
    bool is_rntuple;

    explicit Layout(const std::string& name)
        : is_physlite(name.starts_with("physlite")), is_rntuple(name.ends_with("rntuple")) {}

    Node frame(const std::vector<std::string>& paths) const {
        if (!is_physlite) return ROOT::RDataFrame("Events", paths);
        Node events = ROOT::RDataFrame("CollectionTree", paths);
        const auto stored = [&](std::string branch) {
            if (is_rntuple) std::ranges::replace(branch, '.', '_');
            return branch;
        };
        const auto alias = [&](const std::string& column, const std::string& branch) {
            events = events.Alias(column, stored(branch));
        };
        const auto define = [&](const std::string& column, const std::string& branch,
                                auto convert) {
            events = events.Define(column, convert, {stored(branch)});
        };
        const auto in_gev = [](const RVecF& mev) { return mev / 1000.f; };
        const auto first = [](const RVecF& items) { return items[0]; };
        const auto count = [](const RVecF& items) { return unsigned(items.size()); };

        alias("run", "EventInfoAuxDyn.runNumber");
        alias("event", "EventInfoAuxDyn.eventNumber");
        define("genWeight", "EventInfoAuxDyn.mcEventWeights", first);
        define("MET_pt", "MET_AuxDyn.met", [](const RVecF& mev) { return mev[0] / 1000.f; });
        define("MET_phi", "MET_AuxDyn.phi", first);
        for (const std::string kind : {"Jet", "Muon", "Electron"}) {
            const std::string prefix = "Analysis" + kind + "sAuxDyn.";
            define(kind + "_pt", prefix + "pt", in_gev);
            alias(kind + "_eta", prefix + "eta");
            alias(kind + "_phi", prefix + "phi");
            define(kind + "_mass", prefix + "m", in_gev);
            define("n" + kind, prefix + "pt", count);
        }
        alias("Jet_btagCSVV2", "AnalysisJetsAuxDyn.btag");
        alias("Jet_jetId", "AnalysisJetsAuxDyn.quality");
        alias("Muon_sip3d", "AnalysisMuonsAuxDyn.d0sig");
        alias("Muon_pfRelIso04_all", "AnalysisMuonsAuxDyn.isolation");
        alias("Muon_tightId", "AnalysisMuonsAuxDyn.quality");
        alias("Electron_sip3d", "AnalysisElectronsAuxDyn.d0sig");
        alias("Electron_cutBased", "AnalysisElectronsAuxDyn.quality");
        return events;
    }
};
