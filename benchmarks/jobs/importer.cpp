// Has ROOT's importer, with its defaults, write a TTree as an RNTuple. A dot in a name becomes `_`.
//
//     importer INPUT TABLE OUTPUT

#include <ROOT/RNTupleImporter.hxx>
#include <filesystem>
#include <iostream>

int main(int argc, char** argv) {
    if (argc != 4) {
        std::cerr << "usage: importer INPUT TABLE OUTPUT\n";
        return 2;
    }
    std::filesystem::remove(argv[3]);  // The importer would add to an existing file.
    const auto importer = ROOT::Experimental::RNTupleImporter::Create(argv[1], argv[2], argv[3]);
    importer->SetConvertDotsInBranchNames(true);
    importer->SetIsQuiet(true);
    importer->Import();
}
