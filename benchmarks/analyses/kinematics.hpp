// The per-event work of the compiled contestants, as plain loops that allocate nothing.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <limits>
#include <span>
#include <vector>

using Floats = std::span<const float>;

template <class T>
struct Momentum {
    T px, py, pz, energy;

    static Momentum with_mass(T px, T py, T pz, T mass) {
        return {px, py, pz, std::sqrt(px * px + py * py + pz * pz + mass * mass)};
    }
    Momentum operator+(const Momentum& other) const {
        return {px + other.px, py + other.py, pz + other.pz, energy + other.energy};
    }
    T pt() const { return std::sqrt(px * px + py * py); }
    T mass() const { return std::sqrt(energy * energy - px * px - py * py - pz * pz); }
};

// Converts an event's particles once, into a buffer that the next event reuses.
class Momenta {
  public:
    std::span<const Momentum<float>> operator()(Floats pt, Floats eta, Floats phi, Floats mass) {
        buffer_.resize(pt.size());
        for (std::size_t i = 0; i < pt.size(); ++i) {
            buffer_[i] =
                Momentum<float>::with_mass(pt[i] * std::cos(phi[i]), pt[i] * std::sin(phi[i]),
                                           pt[i] * std::sinh(eta[i]), mass[i]);
        }
        return buffer_;
    }

  private:
    std::vector<Momentum<float>> buffer_;
};

inline bool has_two_hard_jets(Floats pt) {
    return std::ranges::count_if(pt, [](float value) { return value > 40; }) >= 2;
}

inline bool has_z_candidate(std::span<const Momentum<float>> muons, std::span<const int> charge) {
    for (std::size_t i = 0; i < muons.size(); ++i) {
        for (std::size_t j = i + 1; j < muons.size(); ++j) {
            if (charge[i] == charge[j]) continue;
            const float mass = (muons[i] + muons[j]).mass();
            if (mass > 60 && mass < 120) return true;
        }
    }
    return false;
}

struct Trijet {
    std::array<std::size_t, 3> jets;
    float pt;

    float highest(Floats values) const {
        return std::max({values[jets[0]], values[jets[1]], values[jets[2]]});
    }
};

// The three jets whose mass is nearest the top quark's.
inline Trijet top_candidate(std::span<const Momentum<float>> jets) {
    std::array<std::size_t, 3> best{0, 1, 2};
    float least_distance = std::numeric_limits<float>::infinity();
    for (std::size_t i = 0; i < jets.size(); ++i) {
        for (std::size_t j = i + 1; j < jets.size(); ++j) {
            const auto pair = jets[i] + jets[j];
            for (std::size_t k = j + 1; k < jets.size(); ++k) {
                const float distance = std::abs((pair + jets[k]).mass() - 172.5f);
                if (distance < least_distance) {
                    least_distance = distance;
                    best = {i, j, k};
                }
            }
        }
    }
    return {best, (jets[best[0]] + jets[best[1]] + jets[best[2]]).pt()};
}

inline Momentum<double> kaon(double px, double py, double pz) {
    return Momentum<double>::with_mass(px, py, pz, 493.677);
}
