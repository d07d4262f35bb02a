// Writes a NanoAOD's events as ATLAS lays out its PHYSLITE: a `std::vector` in each branch,
// energies in MeV, ZSTD 5, and clusters of 1,000 events. Further branches stand for those that no
// job reads.
//
//     physlite NANOAOD OUTPUT

#include <TFile.h>
#include <TLeaf.h>
#include <TTree.h>

#include <functional>
#include <iostream>
#include <string>
#include <vector>

namespace {

constexpr int kZstd5 = 505;
constexpr int kUnreadPerCollection = 100;
constexpr float kMeV = 1000;

class Converter {
  public:
    Converter(TTree& input, TTree& output) : input_(input), output_(output) {}

    template <typename T>
    void add_vector(const std::string& name, const char* source, T unit = 1) {
        auto* items = new std::vector<T>;
        output_.Branch(name.c_str(), items);
        steps_.push_back([items, unit, leaf = enabled(source)] {
            items->resize(leaf->GetLen());
            for (int idx = 0; idx < leaf->GetLen(); ++idx)
                (*items)[idx] = T(leaf->GetValue(idx)) * unit;
        });
    }

    template <typename T>
    void add_number(const std::string& name, const char* source) {
        auto* number = new T;
        output_.Branch(name.c_str(), number);
        steps_.push_back([number, leaf = enabled(source)] { *number = leaf->GetValueLong64(); });
    }

    void add_collection(const std::string& prefix, const std::string& source) {
        add_vector<float>(prefix + "pt", (source + "_pt").c_str(), kMeV);
        add_vector<float>(prefix + "eta", (source + "_eta").c_str());
        add_vector<float>(prefix + "phi", (source + "_phi").c_str());
        add_vector<float>(prefix + "m", (source + "_mass").c_str(), kMeV);
        auto* zeros = new std::vector<float>;
        steps_.push_back(
            [zeros, leaf = enabled((source + "_pt").c_str())] { zeros->resize(leaf->GetLen()); });
        for (int idx = 0; idx < kUnreadPerCollection; ++idx)
            output_.Branch((prefix + "unread" + std::to_string(idx)).c_str(), zeros);
    }

    void run() {
        for (Long64_t entry = 0; entry < input_.GetEntries(); ++entry) {
            input_.GetEntry(entry);
            for (const auto& step : steps_) step();
            output_.Fill();
        }
    }

  private:
    TLeaf* enabled(const char* branch) {
        input_.SetBranchStatus(branch, true);
        return input_.GetLeaf(branch);
    }

    TTree& input_;
    TTree& output_;
    std::vector<std::function<void()>> steps_;
};

}  // namespace

int main(int argc, char** argv) {
    if (argc != 3) {
        std::cerr << "usage: physlite NANOAOD OUTPUT\n";
        return 2;
    }
    TFile source(argv[1]);
    TTree& input = *source.Get<TTree>("Events");
    input.SetBranchStatus("*", false);
    TFile file(argv[2], "RECREATE", "", kZstd5);
    TTree output("CollectionTree", "");
    output.SetAutoFlush(1000);
    output.SetAutoSave(0);

    Converter converter(input, output);
    converter.add_number<UInt_t>("EventInfoAuxDyn.runNumber", "run");
    converter.add_number<ULong64_t>("EventInfoAuxDyn.eventNumber", "event");
    converter.add_vector<float>("EventInfoAuxDyn.mcEventWeights", "genWeight");
    converter.add_vector<float>("MET_AuxDyn.met", "MET_pt", kMeV);
    converter.add_vector<float>("MET_AuxDyn.phi", "MET_phi");
    converter.add_collection("AnalysisJetsAuxDyn.", "Jet");
    converter.add_vector<float>("AnalysisJetsAuxDyn.btag", "Jet_btagCSVV2");
    converter.add_vector<int>("AnalysisJetsAuxDyn.quality", "Jet_jetId");
    converter.add_collection("AnalysisMuonsAuxDyn.", "Muon");
    converter.add_vector<float>("AnalysisMuonsAuxDyn.d0sig", "Muon_sip3d");
    converter.add_vector<float>("AnalysisMuonsAuxDyn.isolation", "Muon_pfRelIso04_all");
    converter.add_vector<int>("AnalysisMuonsAuxDyn.quality", "Muon_tightId");
    converter.add_collection("AnalysisElectronsAuxDyn.", "Electron");
    converter.add_vector<float>("AnalysisElectronsAuxDyn.d0sig", "Electron_sip3d");
    converter.add_vector<int>("AnalysisElectronsAuxDyn.quality", "Electron_cutBased");
    converter.run();
    file.Write(nullptr, TObject::kOverwrite);
    return file.TestBit(TFile::kWriteError) ? 1 : 0;
}
