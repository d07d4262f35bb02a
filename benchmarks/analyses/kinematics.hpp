// The per-event work of the compiled contestants, as plain loops that allocate nothing.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <limits>
#include <numbers>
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

struct Directions {
    Floats pt, eta, phi;

    // Whether one above 10 GeV is within 0.4.
    bool any_near(float other_eta, float other_phi) const {
        constexpr float kPi = std::numbers::pi_v<float>;
        for (std::size_t i = 0; i < pt.size(); ++i) {
            const float along = eta[i] - other_eta, turn = std::abs(phi[i] - other_phi);
            const float around = turn > kPi ? 2 * kPi - turn : turn;
            if (pt[i] > 10 && along * along + around * around < 0.16f) return true;
        }
        return false;
    }
};

inline float isolated_jets_pt(Directions jets, Directions muons, Directions electrons) {
    float sum = 0;
    for (std::size_t i = 0; i < jets.pt.size(); ++i) {
        const float pt = jets.pt[i], eta = jets.eta[i], phi = jets.phi[i];
        if (pt > 30 && !muons.any_near(eta, phi) && !electrons.any_near(eta, phi)) sum += pt;
    }
    return sum;
}

struct Leptons {
    Floats pt, eta, phi, mass;
    std::span<const int> charge;
};

// Its `pt` is negative if there is none.
struct Lepton {
    float pt = -1, phi = 0;

    double transverse_mass(float met_pt, float met_phi) const {
        return std::sqrt(2. * pt * met_pt * (1 - std::cos(double(phi) - met_phi)));
    }
};

// The hardest lepton outside of the opposite pair of one flavour whose mass is nearest the Z's.
inline Lepton extra_lepton(const std::array<Leptons, 2>& flavours, Momenta& momenta) {
    std::array<const float*, 2> pair{};
    float least_distance = std::numeric_limits<float>::infinity();
    for (const auto& [pt, eta, phi, mass, charge] : flavours) {
        if (pt.size() < 2) continue;
        const auto own = momenta(pt, eta, phi, mass);
        for (std::size_t i = 0; i < own.size(); ++i) {
            for (std::size_t j = i + 1; j < own.size(); ++j) {
                if (charge[i] == charge[j]) continue;
                // Rounding can make a collinear pair spacelike, and its mass NaN.
                const float distance = std::abs(std::fmax((own[i] + own[j]).mass(), 0.f) - 91.2f);
                if (distance < least_distance) {
                    least_distance = distance;
                    pair = {&pt[i], &pt[j]};
                }
            }
        }
    }
    Lepton extra;
    for (const Leptons& leptons : flavours) {
        for (std::size_t i = 0; pair[0] && i < leptons.pt.size(); ++i) {
            const float* pt = &leptons.pt[i];
            if (pt != pair[0] && pt != pair[1] && *pt > extra.pt) extra = {*pt, leptons.phi[i]};
        }
    }
    return extra;
}

inline Momentum<double> kaon(double px, double py, double pz) {
    return Momentum<double>::with_mass(px, py, pz, 493.677);
}
