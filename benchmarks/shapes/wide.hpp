// 1,500 columns in NanoAOD's proportions: a few hundred lists, and mostly trigger bits.
#pragma once

#include <TTree.h>

#include <array>
#include <string>

#include "../generator/physics.hpp"

constexpr int kCollections = 20, kMembers = 19;  // With their counters, 400 columns.
constexpr int kScalars = 100, kTriggers = 1'000;

// The counter `nObject7`, and the lists `Object7_member0` and so on.
struct WideCollection {
    static constexpr UInt_t kCapacity = 8;

    UInt_t size = 0;
    std::array<std::array<float, kCapacity>, kMembers> members{};

    void attach(TTree& tree, const std::string& name) {
        tree.Branch(("n" + name).c_str(), &size);
        for (int number = 0; auto& values : members) {
            const auto branch = name + "_member" + std::to_string(number++);
            const auto leaf = branch + "[n" + name + "]/F";
            tree.Branch(branch.c_str(), values.data(), leaf.c_str());
        }
    }

    void draw(TRandom& random) {
        size = random.Integer(kCapacity + 1);
        for (auto& values : members) {
            for (UInt_t i = 0; i < size; ++i) values[i] = rounded(random.Exp(30), 10);
        }
    }
};

inline void fill_wide(TTree& tree, TRandom& random, Long64_t entries) {
    std::array<WideCollection, kCollections> collections;
    std::array<float, kScalars> scalars;
    std::array<bool, kTriggers> triggers;
    for (int number = 0; auto& collection : collections) {
        collection.attach(tree, "Object" + std::to_string(number++));
    }
    for (int number = 0; float& scalar : scalars) {
        tree.Branch(("Event_scalar" + std::to_string(number++)).c_str(), &scalar);
    }
    for (int number = 0; bool& fired : triggers) {
        tree.Branch(("HLT_Path" + std::to_string(number++)).c_str(), &fired);
    }

    for (Long64_t entry = 0; entry < entries; ++entry) {
        for (auto& collection : collections) collection.draw(random);
        for (float& scalar : scalars) scalar = rounded(random.Gaus(), 12);
        for (bool& fired : triggers) fired = random.Rndm() < 0.02;
        tree.Fill();
    }
}
