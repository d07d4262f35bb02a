// TEfficiency: the fraction of events that pass in each bin, and its confidence interval.
#pragma once

#include "distributions.hpp"
#include "histograms.hpp"

// An efficiency, kept as two histograms: of the events that passed, and of all.
class TEfficiency : public skirret::detail::Linked {
  public:
    enum EStatOption { kFCP, kFNormal, kFWilson, kFAC, kFFC, kBJeffrey, kBUniform, kBBayesian, kMidP };

    TEfficiency() : TEfficiency("", "", 10, 0., 10.) {}

    TEfficiency(const TH1& passed, const TH1& total)
        : Linked("eff"), passed_(copy_of(passed)), total_(copy_of(total)) {
        for (int cell = 0; cell < total.GetNcells(); ++cell) {
            if (passed.GetNcells() != total.GetNcells() ||
                passed.GetBinContent(cell) > total.GetBinContent(cell)) {
                skirret::detail::fail(
                    "the histograms of a TEfficiency need the same bins, and no more passed than "
                    "in all");
            }
            const double excess = std::fabs(variance(total, cell) - total.GetBinContent(cell));
            if (excess > 1e-5 * variance(total, cell)) bits_ |= kUseWeights;
        }
    }

    template <class... Numbers>
    TEfficiency(const char* name, const char* title, Numbers... numbers)
        : Linked(name, title),
          passed_(new_histogram(numbers...)),
          total_(new_histogram(numbers...)) {}

    TEfficiency(const TEfficiency& other)
        : Linked(other),
          passed_(copy_of(*other.passed_)),
          total_(copy_of(*other.total_)),
          option_(other.option_),
          level_(other.level_),
          alpha_(other.alpha_),
          beta_(other.beta_),
          bits_(other.bits_) {}
    void operator=(const TEfficiency&) = delete;
    ~TEfficiency() override {
        delete passed_;
        delete total_;
    }

    void write_to(skirret::detail::Writer& writer) const override {
        const unsigned bits = is_bayesian() ? bits_ | kIsBayesian : bits_ & ~kIsBayesian;
        write_state(writer, *passed_, *total_, int(option_), level_, alpha_, beta_, bits);
    }

    const char* ClassName() const override { return "TEfficiency"; }
    TObject* Clone(const char* name = "") const override { return cloned(*this, name); }
    const TH1* GetPassedHistogram() const { return passed_; }
    const TH1* GetTotalHistogram() const { return total_; }
    TH1* GetCopyPassedHisto() const { return copy_of(*passed_); }
    TH1* GetCopyTotalHisto() const { return copy_of(*total_); }
    int GetDimension() const { return total_->GetDimension(); }
    int GetGlobalBin(int x, int y = 0, int z = 0) const { return total_->GetBin(x, y, z); }
    int FindFixBin(double x, double y = 0, double z = 0) const {
        return total_->FindFixBin(x, y, z);
    }
    double GetConfidenceLevel() const { return level_; }
    void SetConfidenceLevel(double level) { level_ = level; }
    void SetBetaAlpha(double alpha) { alpha_ = alpha; }
    void SetBetaBeta(double beta) { beta_ = beta; }
    void SetStatisticOption(EStatOption option) {
        option_ = option;
        if (option == kBJeffrey || option == kBUniform)
            alpha_ = beta_ = option == kBJeffrey ? 0.5 : 1;
    }

    void Fill(bool has_passed, double x, double y = 0, double z = 0) {
        fill(has_passed, 1, x, y, z);
    }
    void FillWeighted(bool has_passed, double weight, double x, double y = 0, double z = 0) {
        bits_ |= kUseWeights;
        fill(has_passed, weight, x, y, z);
    }

    double GetEfficiency(int cell) const {
        if (is_bayesian()) {
            const auto [a, b] = posterior(cell);
            if (!(bits_ & kPosteriorMode)) return a / (a + b);
            return a > 1 && b > 1 ? (a - 1) / (a + b - 2) : a == b ? 0.5 : a > b;
        }
        const double total = total_->GetBinContent(cell);
        return total ? passed_->GetBinContent(cell) / total : 0;
    }

    double GetEfficiencyErrorLow(int cell) const {
        return GetEfficiency(cell) - limit(cell, false);
    }
    double GetEfficiencyErrorUp(int cell) const { return limit(cell, true) - GetEfficiency(cell); }

    // Each of these methods returns one end of an interval.
#define SKIRRET_INTERVAL(Name, method)                                                   \
    static double Name(double total, double passed, double level, bool is_upper) {       \
        return skirret_special_efficiency_limit(method, total, passed, level, is_upper); \
    }
    SKIRRET_INTERVAL(ClopperPearson, kFCP)
    SKIRRET_INTERVAL(Normal, kFNormal)
    SKIRRET_INTERVAL(Wilson, kFWilson)
    SKIRRET_INTERVAL(AgrestiCoull, kFAC)
    SKIRRET_INTERVAL(FeldmanCousins, kFFC)
    SKIRRET_INTERVAL(MidPInterval, kMidP)
#undef SKIRRET_INTERVAL

    static double Bayesian(double total, double passed, double level, double alpha, double beta,
                           bool is_upper, bool is_shortest = false) {
        // The core's numbers for the central and the shortest interval.
        const int method = is_shortest ? 6 : 5;
        return skirret_special_efficiency_limit(method, total + alpha + beta, passed + alpha, level,
                                                is_upper);
    }

  private:
    enum Bit { kIsBayesian = 1 << 14, kPosteriorMode = 1 << 15, kShortest = 1 << 16, kUseWeights = 1 << 18 };

    void read_state(skirret::detail::Reader& reader) override {
        for (TH1** histogram : {&passed_, &total_}) {
            auto* const read = skirret::detail::from_state(reader, skirret::detail::blank_histogram);
            delete std::exchange(*histogram, static_cast<TH1*>(read));
        }
        reader.read(option_, level_, alpha_, beta_, bits_);
    }

    static TH1* copy_of(const TH1& histogram) { return static_cast<TH1*>(histogram.Clone()); }
    static double variance(const TH1& histogram, int cell) {
        return skirret::detail::squared(histogram.GetBinError(cell));
    }

    template <class... Numbers>
    static TH1* new_histogram(Numbers... numbers) {
        constexpr int count = (int(sizeof...(Numbers)) + ... + std::is_pointer_v<Numbers>) / 3;
        return new std::conditional_t<count == 1, TH1D, std::conditional_t<count == 2, TH2D, TH3D>>(
            "", "", numbers...);
    }

    void fill(bool has_passed, double weight, double x, double y, double z) {
        for (TH1* histogram : {total_, has_passed ? passed_ : nullptr}) {
            if (histogram && GetDimension() == 1) histogram->Fill(x, weight);
            if (histogram && GetDimension() == 2) static_cast<TH2*>(histogram)->Fill(x, y, weight);
            if (histogram && GetDimension() == 3)
                static_cast<TH3*>(histogram)->Fill(x, y, z, weight);
        }
    }

    bool is_bayesian() const { return option_ >= kBJeffrey && option_ <= kBBayesian; }
    bool is_weighted() const { return bits_ & kUseWeights; }

    // Returns the posterior's beta parameters. Weighted events count as their effective number.
    std::pair<double, double> posterior(int cell) const {
        const double total = total_->GetBinContent(cell);
        const double passed = passed_->GetBinContent(cell);
        const double scale = is_weighted() && total != 0 ? total / variance(*total_, cell) : 1;
        return {passed * scale + alpha_, (total - passed) * scale + beta_};
    }

    double limit(int cell, bool is_upper) const {
        const double total = total_->GetBinContent(cell);
        const double passed = passed_->GetBinContent(cell);
        if (is_weighted() && total <= 0) return GetEfficiency(cell);
        if (is_bayesian()) {
            const auto [a, b] = posterior(cell);
            return Bayesian(0, 0, level_, a, b, is_upper, bits_ & kShortest);
        }
        if (const double share = passed / total; is_weighted()) {
            const double square = variance(*passed_, cell) * (1 - 2 * share) +
                                  variance(*total_, cell) * share * share;
            const double pull = ROOT::Math::normal_quantile((1 + (is_upper ? level_ : -level_)) / 2);
            return std::clamp(share + pull * std::sqrt(square) / total, 0., 1.);
        }
        return skirret_special_efficiency_limit(option_, total, passed, level_, is_upper);
    }

    TH1* passed_;
    TH1* total_;
    EStatOption option_ = kFCP;
    double level_ = 0.682689492137;
    double alpha_ = 1;
    double beta_ = 1;
    unsigned bits_ = 0;
};
