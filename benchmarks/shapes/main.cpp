// Has ROOT write a seeded sample whose shape, not its size, is what makes it hard to read.
//
//     shapes nested|wide ENTRIES TTREE_FILE RNTUPLE_FILE

#include <TFile.h>
#include <TRandom3.h>
#include <TTree.h>

#include <ROOT/RNTupleImporter.hxx>
#include <filesystem>
#include <iostream>
#include <string>

#include "nested.hpp"
#include "wide.hpp"

int main(int argc, char** argv) {
    const std::string sample = argc == 5 ? argv[1] : "";
    if (sample != "nested" && sample != "wide") {
        std::cerr << "usage: shapes nested|wide ENTRIES TTREE_FILE RNTUPLE_FILE\n";
        return 2;
    }
    const auto fill = sample == "nested" ? fill_nested : fill_wide;
    const char *ttree_path = argv[3], *rntuple_path = argv[4];
    {
        constexpr int kZstd5 = 505;  // The importer's default.
        TFile file(ttree_path, "RECREATE", "", kZstd5);
        TTree tree("Events", "Synthetic data");
        TRandom3 random(5);
        fill(tree, random, std::stoll(argv[2]));
        if (file.Write(nullptr, TObject::kOverwrite) <= 0 || file.TestBit(TFile::kWriteError)) {
            std::cerr << "cannot write " << ttree_path << "\n";
            return 1;
        }
    }
    std::filesystem::remove(rntuple_path);
    const auto importer =
        ROOT::Experimental::RNTupleImporter::Create(ttree_path, "Events", rntuple_path);
    importer->SetIsQuiet(true);
    importer->Import();
}
