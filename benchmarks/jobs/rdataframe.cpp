// The jobs in compiled RDataFrame, with typed lambdas. It prints `[seconds, value]`.
//
//     jobs JOB LAYOUT FILE...

#include <Math/Vector4D.h>
#include <TRandom3.h>
#include <unistd.h>

#include <ROOT/RDFHelpers.hxx>
#include <ROOT/RDataFrame.hxx>
#include <ROOT/RLogger.hxx>
#include <chrono>
#include <cstdio>
#include <filesystem>

#include "layouts.hpp"

namespace {

using ROOT::RVecD;
using Histogram = ROOT::RDF::RResultPtr<TH1D>;
using Momentum = ROOT::Math::PxPyPzMVector;
using Paths = std::vector<std::string>;

template <typename Id>
Node with_good_muons(Node events) {
    return events.Define(
        "muons",
        [](const RVecF& pt, const RVecF& eta, const RVecF& sip, const ROOT::RVec<Id>& id,
           const RVecF& isolation) {
            int count = 0;
            for (size_t i = 0; i < pt.size(); ++i)
                count += pt[i] > 30 && std::abs(eta[i]) < 2.1 && sip[i] < 4 && id[i] &&
                         isolation[i] < 0.15;
            return count;
        },
        {"Muon_pt", "Muon_eta", "Muon_sip3d", "Muon_tightId", "Muon_pfRelIso04_all"});
}

Node one_lepton(Node events, const Layout& layout) {
    const auto count_electrons = [](const RVecF& pt, const RVecF& eta, const RVecF& sip,
                                    const RVecI& id) {
        int count = 0;
        for (size_t i = 0; i < pt.size(); ++i)
            count += pt[i] > 30 && std::abs(eta[i]) < 2.1 && sip[i] < 4 && id[i] == 4;
        return count;
    };
    return (layout.is_physlite ? with_good_muons<int> : with_good_muons<bool>)(events)
        .Define("electrons", count_electrons,
                {"Electron_pt", "Electron_eta", "Electron_sip3d", "Electron_cutBased"})
        .Filter([](int electrons, int muons) { return electrons + muons == 1; },
                {"electrons", "muons"});
}

// Of the tagged trio with the highest transverse momentum.
double top_mass(const RVecF& pt, const RVecF& eta, const RVecF& phi, const RVecF& mass,
                const RVecF& tag) {
    ROOT::RVec<Momentum> jets;
    for (size_t i = 0; i < pt.size(); ++i)
        jets.emplace_back(ROOT::Math::PtEtaPhiMVector(pt[i], eta[i], phi[i], mass[i]));
    Momentum best;
    double highest = -1;
    for (size_t i = 0; i < jets.size(); ++i)
        for (size_t j = i + 1; j < jets.size(); ++j)
            for (size_t k = j + 1; k < jets.size(); ++k) {
                if (tag[i] <= 0.5 && tag[j] <= 0.5 && tag[k] <= 0.5) continue;
                const Momentum trio = jets[i] + jets[j] + jets[k];
                if (trio.Pt() > highest) highest = trio.Pt(), best = trio;
            }
    return best.M();
}

std::vector<Histogram> book_top(Node events, const Layout& layout, double scale, bool is_varied) {
    const auto scaled = [](const RVecF& pt) {
        return ROOT::RVec<RVecF>{pt * 1.03f, pt * 0.97f, pt + 2.f, pt - 2.f};
    };
    if (is_varied) events = events.Vary("Jet_pt", scaled, {"Jet_pt"}, 4, "jes");
    const auto good_jets = [](const RVecF& pt, const RVecF& eta, const RVecI& id) {
        RVecI is_good(pt.size());
        for (size_t i = 0; i < pt.size(); ++i)
            is_good[i] = pt[i] > 25 && std::abs(eta[i]) < 2.4 && id[i] >= 2;
        return is_good;
    };
    events = one_lepton(events, layout)
                 .Define("good", good_jets, {"Jet_pt", "Jet_eta", "Jet_jetId"})
                 .Filter([](const RVecI& is_good) { return Sum(is_good) >= 4; }, {"good"});
    for (const std::string member : {"pt", "eta", "phi", "mass", "btagCSVV2"})
        events = events.Define(member,
                               [](const RVecF& all, const RVecI& is_good) { return all[is_good]; },
                               {"Jet_" + member, "good"});
    events = events.Define("weight", [scale](float weight) { return weight > 0 ? scale : -scale; },
                           {"genWeight"});
    const auto reweighted = [](double weight, const RVecF& pt) {
        RVecD weights;
        for (int i = 0; i < 4; ++i)
            weights.push_back(weight * (1 + pt[i] / 700.)),
                weights.push_back(weight * (1 - pt[i] / 700.));
        return weights;
    };
    if (is_varied) events = events.Vary("weight", reweighted, {"weight", "pt"}, 8, "tag");
    events = events.Define("tags", [](const RVecF& tag) { return Sum(tag > 0.5); }, {"btagCSVV2"});
    const ROOT::RDF::TH1DModel model("", "", 25, 50, 550);
    return {events.Filter([](int tags) { return tags == 1; }, {"tags"})
                .Define("ht", [](const RVecF& pt) { return Sum(pt); }, {"pt"})
                .Histo1D<float, double>(model, "ht", "weight"),
            events.Filter([](int tags) { return tags > 1; }, {"tags"})
                .Define("top_mass", top_mass, {"pt", "eta", "phi", "mass", "btagCSVV2"})
                .Histo1D<double, double>(model, "top_mass", "weight")};
}

double varied_integrals(const std::vector<Histogram>& booked) {
    std::vector<ROOT::RDF::Experimental::RResultMap<TH1D>> varied;
    for (const auto& histogram : booked)
        varied.push_back(ROOT::RDF::Experimental::VariationsFor(histogram));
    double sum = 0;
    for (auto& histograms : varied)
        for (const auto& key : histograms.GetKeys()) sum += histograms[key].Integral();
    return sum;
}

double top(const Layout& layout, const Paths& paths) {
    return varied_integrals(book_top(layout.frame(paths), layout, 1, true));
}

double challenge(const Layout& layout, const Paths& paths) {
    const double picobarns[] = {729.84, 3.29,   234.8,  75.84, 61457.0,
                                729.84, 729.84, 729.84, 729.84};
    constexpr size_t kNominalSamples = 5;
    std::vector<Histogram> booked;
    for (size_t sample = 0; sample < std::size(picobarns); ++sample) {
        Paths own;
        for (size_t idx = sample; idx < paths.size(); idx += std::size(picobarns))
            own.push_back(paths[idx]);
        for (auto& histogram :
             book_top(layout.frame(own), layout, picobarns[sample], sample < kNominalSamples))
            booked.push_back(histogram);
    }
    return varied_integrals(booked);
}

double plots(const Layout& layout, const Paths& paths) {
    Node events = layout.frame(paths);
    const std::vector<Node> cuts = {
        events,
        events.Filter([](unsigned jets) { return jets >= 2; }, {"nJet"}),
        events.Filter([](float met) { return met > 30; }, {"MET_pt"}),
        events.Filter([](unsigned muons) { return muons >= 1; }, {"nMuon"}),
        events.Filter([](const RVecF& pt) { return Sum(pt > 30) >= 3; }, {"Jet_pt"}),
    };
    const ROOT::RDF::TH1DModel momenta("", "", 50, 0, 200), others("", "", 50, -5, 15);
    std::vector<Histogram> booked;
    for (Node cut : cuts) {
        for (const std::string kind : {"Jet", "Muon", "Electron"})
            for (const std::string member : {"_pt", "_eta", "_phi"})
                booked.push_back(cut.Histo1D<RVecF, float>(member == "_pt" ? momenta : others,
                                                           kind + member, "genWeight"));
        booked.push_back(cut.Histo1D<float, float>(momenta, "MET_pt", "genWeight"));
        booked.push_back(cut.Histo1D<float, float>(others, "MET_phi", "genWeight"));
        booked.push_back(cut.Histo1D<unsigned, float>(others, "nJet", "genWeight"));
    }
    double sum = 0;
    for (auto& histogram : booked) sum += histogram->Integral();
    return sum;
}

double skim(const Layout& layout, const Paths& paths) {
    std::vector<std::string> columns = {"run", "event", "genWeight", "MET_pt", "MET_phi"};
    for (const std::string kind : {"Jet", "Muon", "Electron"})
        for (const char* member : {"_pt", "_eta", "_phi", "_mass"})
            columns.push_back(kind + member);
    const auto output =
        std::filesystem::temp_directory_path() / ("skim-" + std::to_string(getpid()) + ".root");
    const double count = *one_lepton(layout.frame(paths), layout)
                              .Snapshot("Events", output.string(), columns)
                              ->Count();
    std::filesystem::remove(output);
    return count;
}

double smear(const Layout& layout, const Paths& paths) {
    TRandom3 dice(7);
    const auto smeared = [&dice](RVecF pt) {
        for (float& item : pt) item *= 0.9 + 0.2 * dice.Rndm();
        return pt;
    };
    return layout.frame(paths)
        .Define("jets", smeared, {"Jet_pt"})
        .Define("muons", smeared, {"Muon_pt"})
        .Filter([](const RVecF& jets) { return Sum(jets > 40) > 1; }, {"jets"})
        .Define("sum", [](const RVecF& jets, const RVecF& muons) { return Sum(jets) + Sum(muons); },
                {"jets", "muons"})
        .Histo1D<float>({"", "", 50, 0, 900}, "sum")
        ->GetMean();
}

}  // namespace

int main(int argc, char** argv) {
    const std::map<std::string, double (*)(const Layout&, const Paths&)> jobs = {
        {"top", top}, {"plots", plots}, {"skim", skim}, {"smear", smear}, {"challenge", challenge}};
    if (argc < 4 || !jobs.contains(argv[1])) {
        std::fputs("usage: jobs JOB LAYOUT FILE...\n", stderr);
        return 2;
    }
    const ROOT::RLogScopedVerbosity logs_loops(ROOT::Detail::RDF::RDFLogChannel(),
                                               ROOT::ELogLevel::kInfo);
    const auto start = std::chrono::steady_clock::now();
    const double value = jobs.at(argv[1])(Layout(argv[2]), Paths(argv + 3, argv + argc));
    const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
    std::printf("[%.6f, %.17g]\n", seconds.count(), value);
}
