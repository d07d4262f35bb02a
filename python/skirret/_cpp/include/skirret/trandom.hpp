// ROOT's generators of random numbers. Each has the sequence of its published algorithm.
#pragma once

#include "extras.hpp"
#include "special.hpp"

// The linear congruential generator of BSD's `rand`, and all the distributions.
class TRandom {
  public:
    TRandom(unsigned seed = 65539) { TRandom::SetSeed(seed); }
    virtual ~TRandom() = default;

    // A seed of zero asks for different numbers in each run.
    virtual void SetSeed(unsigned long seed = 0) { seed_ = start(seed); }
    virtual unsigned GetSeed() const { return seed_; }

    // Returns a uniform number between 0 and 1, both excluded.
    virtual double Rndm() {
        reseed_on_worker();
        do seed_ = (1103515245 * seed_ + 12345) & 0x7fffffff;
        while (seed_ == 0);
        return 4.6566128730774e-10 * seed_;
    }

    double Rndm(int) { return Rndm(); }
    double operator()() { return Rndm(); }

    template <class T>
    void RndmArray(int count, T* numbers) {
        std::generate_n(numbers, count, [this] { return Rndm(); });
    }

    double Uniform(double high = 1) { return high * Rndm(); }
    double Uniform(double low, double high) { return low + (high - low) * Rndm(); }
    unsigned Integer(unsigned end) { return end * Rndm(); }
    double Exp(double mean) { return -mean * std::log(Rndm()); }
    double Gaus(double mean = 0, double sigma = 1) { return mean + sigma * standard_normal(); }

    double Landau(double mode = 0, double width = 1) {
        return width <= 0 ? 0 : mode + width * skirret::detail::landau_inverse(Rndm());
    }

    double BreitWigner(double mean = 0, double width = 1) {
        return mean + width / 2 * std::tan((2 * Rndm() - 1) * M_PI_2);
    }

    void Circle(double& x, double& y, double radius) {
        const double phi = Uniform(2 * M_PI);
        x = radius * std::cos(phi);
        y = radius * std::sin(phi);
    }

    // After Marsaglia, "Choosing a point from the surface of a sphere".
    void Sphere(double& x, double& y, double& z, double radius) {
        double square;
        do {
            x = Rndm() - 0.5;
            y = Rndm() - 0.5;
            square = x * x + y * y;
        } while (square > 0.25);
        const double scale = 8 * radius * std::sqrt(0.25 - square);
        x *= scale;
        y *= scale;
        z = radius * (8 * square - 1);
    }

    // Two standard Gaussians, after Box and Muller.
    template <class T>
    void Rannor(T& first, T& second) {
        double x;
        double y;
        Circle(x, y, std::sqrt(Exp(2)));
        first = y;
        second = x;
    }

    int Binomial(int trials, double chance) {
        int successes = 0;
        for (int trial = 0; trial < trials && chance >= 0 && chance <= 1; ++trial) {
            successes += Rndm() <= chance;
        }
        return successes;
    }

    ULong64_t Poisson(double mean) { return PoissonD(mean); }

    double PoissonD(double mean) {
        if (!(mean > 0)) return 0;
        if (mean >= 1e9) return Gaus() * std::sqrt(mean) + mean + 0.5;
        if (mean >= 25) return poisson_by_rejection(mean);
        int count = 0;
        for (double product = Rndm(), limit = std::exp(-mean); product > limit; product *= Rndm())
            ++count;
        return count;
    }

  protected:
    // Returns the effective seed, and notes whether all workers would share it.
    unsigned start(unsigned long seed) {
        is_common_ = seed != 0 && skirret_seed_is_common();
        while (seed == 0) seed = skirret_entropy() & 0x7fffffff;
        return seed;
    }

    // If every worker has seeded this generator alike, reseeds it at an entry's first draw.
    void reseed_on_worker() {
        if (!(is_common_ && skirret_is_worker)) [[likely]]
            return;
        if (const auto worker_seed = skirret_seed_of_worker()) {
            is_common_ = false;
            SetSeed(skirret::detail::mixed(worker_seed, Rndm() * 0x1p53) | 1);
        }
    }

    unsigned seed_;

  private:
    // Rejection sampling under a Cauchy distribution, as in Press and others, "Numerical Recipes".
    double poisson_by_rejection(double mean) {
        const double width = std::sqrt(2 * mean);
        const double log_mean = std::log(mean);
        const double log_peak = mean * log_mean - std::lgamma(mean + 1);
        for (;;) {
            const double y = std::tan(M_PI * Rndm());
            const double count = std::floor(width * y + mean);
            if (count < 0) continue;
            const double height = std::exp(count * log_mean - std::lgamma(count + 1) - log_peak);
            if (Rndm() <= 0.9 * (1 + y * y) * height) return count;
        }
    }

    // Draws a standard Gaussian, after Hörmann and Derflinger, "The ACR method for generating
    // normal random variables". Half of all numbers take only one draw.
    double standard_normal() {
        const double y = Rndm();
        if (y > 0.516058551) return 4.132731354 * y - 3.132731354;
        if (y < 0.107981933) {
            const double z = 18.52161694 * y - 1;
            return z + (z > 0 ? 1 : -1);
        }
        if (y < 0.483941449) {
            const double x = Rndm();
            const double centred = x - 1 + x;
            const double z = (centred > 0 ? 2 : -2) - centred;
            if ((1.448242853 - y) * (1.46754004 + std::fabs(z)) < 3.307147487) return z;
            if ((y + 1.036467755) * (3.631288474 + centred * centred) < 5.295844968) return centred;
            if (0.591923442 - y < std::exp(-(z * z + 0.4515827053) / 2)) return z;
            if (y + 0.375959516 < std::exp(-(centred * centred + 0.4515827053) / 2)) return centred;
        }
        return normal_tail();
    }

    // Samples what the method's centre leaves over, by the ratio of uniforms.
    double normal_tail() {
        for (;;) {
            double x = Rndm();
            double y = 0.187308492 * Rndm();
            const bool is_upper = 0.4571828819 - 0.7270572718 * x - y > 0;
            if (!is_upper) {
                x = 1 - x;
                y = 0.187308492 - y;
            }
            const double z = (is_upper ? 1 : -1) * (2 + y / x);
            if ((y - 0.8853395638 + x) * (0.2770276848 + x) + 0.2452635696 < 0) return z;
            if (y < x + 0.03895759111 && z * z < 4 * (0.5029324303 - std::log(x))) return z;
        }
    }

    bool is_common_ = false;
};

// L'Ecuyer's combined Tausworthe generator, from "Maximally equidistributed combined Tausworthe
// generators".
class TRandom2 : public TRandom {
  public:
    TRandom2(unsigned seed = 1) { TRandom2::SetSeed(seed); }

    void SetSeed(unsigned long seed = 0) override {
        const auto after = [](unsigned state, unsigned least) {
            return (state *= 69069) < least ? state + least : state;
        };
        seed_ = after(start(seed), 2);
        second_ = after(seed_, 8);
        third_ = after(second_, 16);
        for (int idx = 0; idx < 6; ++idx) next();
    }

    using TRandom::Rndm;
    double Rndm() override {
        reseed_on_worker();
        for (;;) {
            if (const unsigned word = next()) return word * 0x1p-32;
        }
    }

  private:
    unsigned next() {
        seed_ = (seed_ & ~1u) << 12 ^ (seed_ << 13 ^ seed_) >> 19;
        second_ = (second_ & ~7u) << 4 ^ (second_ << 2 ^ second_) >> 25;
        third_ = (third_ & ~15u) << 17 ^ (third_ << 3 ^ third_) >> 11;
        return seed_ ^ second_ ^ third_;
    }

    unsigned second_;
    unsigned third_;
};

// Matsumoto and Nishimura's Mersenne Twister. The standard library's takes 0.3 s to include.
class TRandom3 : public TRandom {
  public:
    TRandom3(unsigned seed = 4357) { TRandom3::SetSeed(seed); }

    void SetSeed(unsigned long seed = 0) override {
        words_[0] = seed_ = start(seed);
        for (unsigned idx = 1; idx < kWords; ++idx) {
            words_[idx] = 1812433253 * (words_[idx - 1] ^ words_[idx - 1] >> 30) + idx;
        }
        next_ = kWords;
    }

    // Returns the state's current word, as ROOT does.
    unsigned GetSeed() const override { return words_[next_ % kWords]; }

    using TRandom::Rndm;
    double Rndm() override {
        reseed_on_worker();
        for (;;) {
            // Threads may share a generator, so the index is read only once.
            unsigned idx = __atomic_load_n(&next_, __ATOMIC_RELAXED);
            if (idx >= kWords) {
                twist();
                idx = 0;
            }
            unsigned word = words_[idx];
            next_ = idx + 1;
            word ^= word >> 11;
            word ^= word << 7 & 0x9d2c5680;
            word ^= word << 15 & 0xefc60000;
            if (word ^= word >> 18) return word * 0x1p-32;
        }
    }

  private:
    static constexpr unsigned kWords = 624;
    static constexpr unsigned kShift = 397;

    void twist() {
        const auto renew = [this](unsigned idx, unsigned next, unsigned shifted) {
            const unsigned joined = (words_[idx] & 0x80000000) | (words_[next] & 0x7fffffff);
            words_[idx] = words_[shifted] ^ joined >> 1 ^ (-(joined & 1) & 0x9908b0df);
        };
        for (unsigned idx = 0; idx < kWords - kShift; ++idx) renew(idx, idx + 1, idx + kShift);
        for (unsigned idx = kWords - kShift; idx < kWords - 1; ++idx)
            renew(idx, idx + 1, idx + kShift - kWords);
        renew(kWords - 1, 0, kShift - 1);
    }

    unsigned words_[kWords];
    unsigned next_;
};

inline TRandom* gRandom = new TRandom3;
