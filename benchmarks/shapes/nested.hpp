// Columns that a TTree streams object by object: the tracks of each jet, and a trigger's name.
#pragma once

#include <TInterpreter.h>
#include <TTree.h>

#include <array>
#include <filesystem>
#include <string>
#include <vector>

#include "../generator/physics.hpp"

// ROOT ships no dictionary for this type, and compiles one in the working directory.
inline void load_nested_dictionary() {
    namespace fs = std::filesystem;
    const fs::path home = fs::current_path(), scratch = home / "dictionary";
    fs::create_directory(scratch);
    fs::current_path(scratch);
    gInterpreter->GenerateDictionary("vector<vector<float>>", "vector");
    fs::current_path(home);
}

inline std::string draw_trigger(TRandom& random) {
    constexpr std::array kObjects = {"IsoMu", "Ele", "PFJet", "DoubleMediumTau", "PFMETNoMu"};
    std::string name = std::string("HLT_") + kObjects[random.Integer(kObjects.size())];
    name += std::to_string(5 * (1 + random.Integer(40)));
    return name + "_v" + std::to_string(1 + random.Integer(12));
}

// On average 3 jets of 4 tracks.
inline void fill_nested(TTree& tree, TRandom& random, Long64_t entries) {
    load_nested_dictionary();
    std::vector<std::vector<float>> track_pt;
    std::string trigger;
    tree.Branch("track_pt", &track_pt);
    tree.Branch("trigger", &trigger);

    for (Long64_t entry = 0; entry < entries; ++entry) {
        track_pt.resize(random.Poisson(3));
        for (auto& jet : track_pt) {
            jet.resize(random.Poisson(4));
            for (float& pt : jet) pt = rounded(falling_pt(random, 0.5, 6), 10);
        }
        trigger = draw_trigger(random);
        tree.Fill();
    }
}
