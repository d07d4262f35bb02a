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
        const auto define = [&](const std::string& column, std::string branch, auto convert) {
            if (is_rntuple) std::ranges::replace(branch, '.', '_');
            events = events.Define(column, convert, {branch});
        };
        const auto in_gev = [](const RVecF& mev) { return mev / 1000.f; };
        const auto floats = [](const RVecF& items) { return items; };
        const auto integers = [](const RVecI& items) { return items; };
        const auto first = [](const RVecF& items) { return items[0]; };
        const auto count = [](const RVecF& items) { return unsigned(items.size()); };

        define("run", "EventInfoAuxDyn.runNumber", [](UInt_t number) { return number; });
        if (is_rntuple)
            define("event", "EventInfoAuxDyn.eventNumber",
                   [](std::uint64_t number) { return number; });
        else
            define("event", "EventInfoAuxDyn.eventNumber", [](ULong64_t number) { return number; });
        define("genWeight", "EventInfoAuxDyn.mcEventWeights", first);
        define("MET_pt", "MET_AuxDyn.met", [](const RVecF& mev) { return mev[0] / 1000.f; });
        define("MET_phi", "MET_AuxDyn.phi", first);
        for (const std::string kind : {"Jet", "Muon", "Electron"}) {
            const std::string prefix = "Analysis" + kind + "sAuxDyn.";
            define(kind + "_pt", prefix + "pt", in_gev);
            define(kind + "_eta", prefix + "eta", floats);
            define(kind + "_phi", prefix + "phi", floats);
            define(kind + "_mass", prefix + "m", in_gev);
            define("n" + kind, prefix + "pt", count);
        }
        define("Jet_btagCSVV2", "AnalysisJetsAuxDyn.btag", floats);
        define("Jet_jetId", "AnalysisJetsAuxDyn.quality", integers);
        define("Muon_sip3d", "AnalysisMuonsAuxDyn.d0sig", floats);
        define("Muon_pfRelIso04_all", "AnalysisMuonsAuxDyn.isolation", floats);
        define("Muon_tightId", "AnalysisMuonsAuxDyn.quality", integers);
        define("Electron_sip3d", "AnalysisElectronsAuxDyn.d0sig", floats);
        define("Electron_cutBased", "AnalysisElectronsAuxDyn.quality", integers);
        return events;
    }
};
