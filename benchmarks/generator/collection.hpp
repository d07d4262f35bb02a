// Lists of particles, stored as NanoAOD stores them: arrays that share a counter.
#pragma once

#include <TTree.h>

#include <algorithm>
#include <functional>
#include <memory>
#include <string>
#include <vector>

constexpr char leaf_type(float) { return 'F'; }
constexpr char leaf_type(int) { return 'I'; }
constexpr char leaf_type(bool) { return 'O'; }

// Writes a list of particles as the counter `nMuon` and one array `Muon_*` for each member.
template <class Particle>
class Collection {
  public:
    Collection(TTree& tree, const std::string& name) : tree_(tree), name_(name) {
        tree.Branch(counter().c_str(), &size_);
    }
    Collection(const Collection&) = delete;  // The tree holds the address of `size_`.

    template <class T>
    Collection& with(const std::string& suffix, T Particle::* member) {
        const auto values = std::make_shared<T[]>(kCapacity);
        const auto branch = name_ + "_" + suffix;
        const auto leaf = branch + "[" + counter() + "]/" + leaf_type(T{});
        tree_.Branch(branch.c_str(), values.get(), leaf.c_str());
        setters_.push_back([=](UInt_t i, const Particle& p) { values[i] = p.*member; });
        return *this;
    }

    // Stores the particles for the next `TTree::Fill`, hardest first.
    void set(std::vector<Particle> particles) {
        std::ranges::stable_sort(particles, std::greater{}, &Particle::pt);
        size_ = std::min<UInt_t>(particles.size(), kCapacity);
        for (const auto& setter : setters_) {
            for (UInt_t i = 0; i < size_; ++i) setter(i, particles[i]);
        }
    }

  private:
    static constexpr UInt_t kCapacity = 64;

    std::string counter() const { return "n" + name_; }

    TTree& tree_;
    std::string name_;
    UInt_t size_ = 0;
    std::vector<std::function<void(UInt_t, const Particle&)>> setters_;
};
