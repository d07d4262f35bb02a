// Has ROOT write one seeded sample, with its default basket, page and cluster sizes unless stated.
//
//     generator SAMPLE ENTRIES TTREE_FILE [RNTUPLE_FILE]

#include <TFile.h>
#include <TRandom3.h>
#include <TTree.h>

#include <ROOT/RNTupleImporter.hxx>
#include <filesystem>
#include <iostream>
#include <map>
#include <stdexcept>
#include <string>

#include "dimuon.hpp"
#include "events.hpp"
#include "lhcb.hpp"

namespace {

constexpr int kUncompressed = 0;
constexpr int kZlib1 = 101;
constexpr int kLzma7 = 207;
constexpr int kZstd5 = 505;

void fill_floats(TTree& tree, TRandom& random, Long64_t entries) {
    float x;
    tree.Branch("x", &x);
    for (Long64_t entry = 0; entry < entries; ++entry) {
        x = random.Gaus();
        tree.Fill();
    }
}

struct Sample {
    const char* table;
    void (*fill)(TTree&, TRandom&, Long64_t entries);
    int compression;
    UInt_t seed;
    Long64_t cluster_entries = 0;
};

const std::map<std::string, Sample> kSamples = {
    {"events", {"Events", fill_events, kZstd5, 1}},
    {"events-zlib", {"Events", fill_events, kZlib1, 1}},
    {"events-lzma", {"Events", fill_events, kLzma7, 1}},
    {"events-small-baskets", {"Events", fill_events, kZstd5, 1, 1000}},
    {"lhcb", {"DecayTree", fill_lhcb, kZstd5, 2}},
    {"floats", {"Floats", fill_floats, kUncompressed, 3}},
    {"dimuon", {"Events", fill_dimuon, kZstd5, 4}},
};

void write_ttree(const Sample& sample, Long64_t entries, const char* path) {
    TFile file(path, "RECREATE", "", sample.compression);
    if (file.IsZombie()) throw std::runtime_error(std::string("cannot create ") + path);
    TTree tree(sample.table, "Synthetic data");
    if (sample.cluster_entries > 0) tree.SetAutoFlush(sample.cluster_entries);
    TRandom3 random(sample.seed);
    sample.fill(tree, random, entries);
    file.Write(nullptr, TObject::kOverwrite);
    if (file.TestBit(TFile::kWriteError))
        throw std::runtime_error(std::string("cannot write ") + path);
}

// The importer gives both formats the same values, and NanoAOD's layout: untyped collections,
// with the counter and the arrays projected from them.
void import_as_rntuple(const Sample& sample, const char* ttree_path, const char* path) {
    std::filesystem::remove(path);  // The importer would add to an existing file.
    const auto importer =
        ROOT::Experimental::RNTupleImporter::Create(ttree_path, sample.table, path);
    auto options = importer->GetWriteOptions();
    options.SetCompression(sample.compression);
    importer->SetWriteOptions(options);
    importer->SetIsQuiet(true);
    importer->Import();
}

}  // namespace

int main(int argc, char** argv) {
    if (argc < 4 || argc > 5 || !kSamples.contains(argv[1])) {
        std::cerr << "usage: generator SAMPLE ENTRIES TTREE_FILE [RNTUPLE_FILE]\n";
        return 2;
    }
    const Sample& sample = kSamples.at(argv[1]);
    write_ttree(sample, std::stoll(argv[2]), argv[3]);
    if (argc == 5) import_as_rntuple(sample, argv[3], argv[4]);
}
