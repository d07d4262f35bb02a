// TRandom3, which is the Mersenne Twister. `Gaus`, and `Poisson` of a high mean, have ROOT's
// distributions but other numbers.
#pragma once

#include <random>

#include "basics.hpp"

class TRandom {
  public:
    TRandom(unsigned long seed = 4357) { SetSeed(seed); }
    virtual ~TRandom() = default;

    // Zero asks for other numbers in each run.
    void SetSeed(unsigned long seed = 0) { engine_.seed(seed ? seed : std::random_device()()); }

    // Never 0 or 1.
    double Rndm() {
        for (;;) {
            if (const auto word = engine_()) return word * 0x1p-32;
        }
    }

    template <class T>
    void RndmArray(int count, T* numbers) {
        std::generate_n(numbers, count, [this] { return Rndm(); });
    }

    double Uniform(double high = 1) { return high * Rndm(); }
    double Uniform(double low, double high) { return low + (high - low) * Rndm(); }
    unsigned Integer(unsigned end) { return end * Rndm(); }
    double Exp(double mean) { return -mean * std::log(Rndm()); }

    double BreitWigner(double mean = 0, double width = 1) {
        return mean + width / 2 * std::tan((2 * Rndm() - 1) * M_PI_2);
    }

    void Circle(double& x, double& y, double radius) {
        const double phi = Uniform(2 * M_PI);
        x = radius * std::cos(phi), y = radius * std::sin(phi);
    }

    // Two standard Gaussians, after Box and Muller.
    template <class T>
    void Rannor(T& first, T& second) {
        double x, y;
        Circle(x, y, std::sqrt(Exp(2)));
        first = y, second = x;
    }

    double Gaus(double mean = 0, double sigma = 1) {
        const double radius = std::sqrt(Exp(2));
        return mean + sigma * radius * std::sin(Uniform(2 * M_PI));
    }

    int Binomial(int trials, double chance) {
        int successes = 0;
        for (int trial = 0; trial < trials && chance >= 0 && chance <= 1; ++trial) {
            successes += Rndm() <= chance;
        }
        return successes;
    }

    ULong64_t Poisson(double mean) {
        if (!(mean > 0)) return 0;
        if (mean >= 25) return std::poisson_distribution<ULong64_t>(mean)(engine_);
        ULong64_t count = 0;
        for (double product = Rndm(), limit = std::exp(-mean); product > limit; product *= Rndm())
            ++count;
        return count;
    }

    double PoissonD(double mean) { return Poisson(mean); }

  private:
    std::mt19937 engine_;
};

class TRandom3 : public TRandom {
    using TRandom::TRandom;
};

SKIRRET_SHARED TRandom* gRandom = new TRandom3;
