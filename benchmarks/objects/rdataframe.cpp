// The queries of `worker.py` in RDataFrame at its fastest, with nothing compiled at run time.

#include "classes.hpp"
// These need the classes.
#include <TFile.h>
#include <TTree.h>

#include <ROOT/RDataFrame.hxx>
#include <map>

#include "../analyses/worker.hpp"
#include "functions.hpp"

namespace {

using ROOT::RDataFrame;
using ROOT::RVecF;
using ROOT::RVecI;
using ROOT::RVecU;

const ROOT::RDF::TH1DModel kModel{"", "", 100, 0, 300};

Histograms functions(RDataFrame& events) {
    return {*events.Define("muons", hard_ones, {"Muons", "Particles"})
                 .Filter(is_opposite_pair, {"muons"})
                 .Define("recoil", recoil_mass, {"muons"})
                 .Histo1D<double>(kModel, "recoil")};
}

Histograms members(RDataFrame& events) {
    const auto is_hard = [](const RVecI& muons, const RVecF& x, const RVecF& y) {
        if (muons.size() != 2) return false;
        return x[muons[0]] * x[muons[0]] + y[muons[0]] * y[muons[0]] > 100;
    };
    const auto neutral = [](const RVecF& energy, const RVecF& charge) {
        float sum = 0;
        for (std::size_t i = 0; i < energy.size(); ++i) sum += charge[i] == 0 ? energy[i] : 0;
        return sum;
    };
    return {*events.Filter(is_hard, {"Muons.index", "Particles.momentum.x", "Particles.momentum.y"})
                 .Define("neutral", neutral, {"Particles.energy", "Particles.charge"})
                 .Histo1D<float>(kModel, "neutral")};
}

Histograms delphes(RDataFrame& events) {
    const auto has_one_muon = [](const RVecF& pt, const RVecF& isolation) {
        int count = 0;
        for (std::size_t i = 0; i < pt.size(); ++i) count += pt[i] > 20 && isolation[i] < 0.1f;
        return count == 1;
    };
    const auto has_b_jet = [](const RVecU& tags) { return Any(tags); };
    const auto total = [](const RVecF& pt, const RVecF& eta, const RVecF& met) {
        float sum = 0;
        for (std::size_t i = 0; i < pt.size(); ++i) sum += std::abs(eta[i]) < 2.5f ? pt[i] : 0;
        return sum + met[0];
    };
    return {*events.Filter(has_one_muon, {"Muon.PT", "Muon.IsolationVar"})
                 .Filter(has_b_jet, {"Jet.BTag"})
                 .Define("total", total, {"Jet.PT", "Jet.Eta", "MissingET.MET"})
                 .Histo1D<float>(kModel, "total")};
}

// With the friend's baskets in memory. Otherwise ROOT decompresses one for nearly every entry.
Histograms join(const Job& job) {
    TFile file(job.path.c_str());
    TTree &events = *file.Get<TTree>("Events"), &scores = *file.Get<TTree>("Scores");
    scores.LoadBaskets();
    scores.BuildIndex("event");
    events.AddFriend(&scores);
    const auto product = [](float met, float score) { return met * score; };
    return {*RDataFrame(events)
                 .Define("product", product, {"met", "score"})
                 .Histo1D<float>(kModel, "product")};
}

Histograms run(const Job& job) {
    if (job.query == "join") return join(job);
    static const std::map<std::string, Histograms (*)(RDataFrame&)> queries = {
        {"functions", functions}, {"members", members}, {"delphes", delphes}};
    RDataFrame frame(job.table, job.path);
    return queries.at(job.query)(frame);
}

}  // namespace

int main(int argc, char** argv) { return serve(argc, argv, run); }
