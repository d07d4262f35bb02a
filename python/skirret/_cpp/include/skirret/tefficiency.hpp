// TEfficiency: the share of events that pass in each bin, and its interval.
#pragma once

#include "distributions.hpp"
#include "histograms.hpp"

class TEfficiency : public TNamed {
  public:
    enum EStatOption { kFCP, kFNormal, kFWilson, kFAC, kBJeffrey = 5, kBUniform, kBBayesian };

    TEfficiency(const TH1& passed, const TH1& total)
        : TNamed("eff"), passed_(copy_of(passed)), total_(copy_of(total)) {
        for (int cell = 0; cell < total.GetNcells(); ++cell) {
            if (passed.GetNcells() != total.GetNcells() ||
                passed.GetBinContent(cell) > total.GetBinContent(cell)) {
                skirret::detail::fail(
                    "the histograms of a TEfficiency need the same bins, and no more passed than "
                    "in all");
            }
            is_weighted_ |= std::fabs(variance(total, cell) - total.GetBinContent(cell)) >
                            1e-5 * variance(total, cell);
        }
    }

    template <class... Numbers>
    TEfficiency(const char* name, const char* title, Numbers... numbers)
        : TNamed(name, title),
          passed_(new_histogram(numbers...)),
          total_(new_histogram(numbers...)) {}

    explicit TEfficiency(skirret::detail::Reader& reader) {
        reader.list();
        for (TH1** histogram : {&passed_, &total_})
            *histogram = skirret::detail::new_histogram(reader.get<std::string>(), reader);
        reader.read(option_, level_, alpha_, beta_, is_weighted_);
    }

    TEfficiency(const TEfficiency& other)
        : TNamed(other),
          passed_(copy_of(*other.passed_)),
          total_(copy_of(*other.total_)),
          option_(other.option_),
          level_(other.level_),
          alpha_(other.alpha_),
          beta_(other.beta_),
          is_weighted_(other.is_weighted_) {}
    void operator=(const TEfficiency&) = delete;
    ~TEfficiency() override { delete passed_, delete total_; }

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
        is_weighted_ = true, fill(has_passed, weight, x, y, z);
    }

    double GetEfficiency(int cell) const {
        if (is_bayesian()) {
            const auto [a, b] = posterior(cell);
            return a / (a + b);
        }
        const double total = total_->GetBinContent(cell);
        return total ? passed_->GetBinContent(cell) / total : 0;
    }

    double GetEfficiencyErrorLow(int cell) const {
        return GetEfficiency(cell) - limit(cell, false);
    }
    double GetEfficiencyErrorUp(int cell) const { return limit(cell, true) - GetEfficiency(cell); }

    // Each gives one end of an interval.
    static double ClopperPearson(double total, double passed, double level, bool is_upper) {
        if (is_upper)
            return passed == total
                       ? 1
                       : ROOT::Math::beta_quantile((1 + level) / 2, passed + 1, total - passed);
        return passed == 0 ? 0
                           : ROOT::Math::beta_quantile((1 - level) / 2, passed, total - passed + 1);
    }

    static double Normal(double total, double passed, double level, bool is_upper) {
        const double share = passed / total;
        return total == 0 ? is_upper
                          : shifted(share, std::sqrt(share * (1 - share) / total), level, is_upper);
    }

    static double Wilson(double total, double passed, double level, bool is_upper) {
        const double square = skirret::detail::squared(pull(level)), share = passed / total;
        const double spread =
            std::sqrt(total * share * (1 - share) + square / 4) / (total + square);
        return total == 0
                   ? is_upper
                   : shifted((passed + square / 2) / (total + square), spread, level, is_upper);
    }

    static double AgrestiCoull(double total, double passed, double level, bool is_upper) {
        const double square = skirret::detail::squared(pull(level));
        return Normal(total + square, passed + square / 2, level, is_upper);
    }

    static double Bayesian(double total, double passed, double level, double alpha, double beta,
                           bool is_upper) {
        return ROOT::Math::beta_quantile((1 + (is_upper ? level : -level)) / 2, passed + alpha,
                                         total - passed + beta);
    }

  private:
    static TH1* copy_of(const TH1& histogram) { return static_cast<TH1*>(histogram.Clone()); }
    static double variance(const TH1& histogram, int cell) {
        return skirret::detail::squared(histogram.GetBinError(cell));
    }
    static double pull(double level) { return ROOT::Math::normal_quantile((1 + level) / 2); }
    static double shifted(double centre, double spread, double level, bool is_upper) {
        return std::clamp(centre + (is_upper ? spread : -spread) * pull(level), 0., 1.);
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

    bool is_bayesian() const { return option_ >= kBJeffrey; }

    // The parameters of the beta distribution. Weighted events count as their effective number.
    std::pair<double, double> posterior(int cell) const {
        const double total = total_->GetBinContent(cell), passed = passed_->GetBinContent(cell);
        const double scale = is_weighted_ && total != 0 ? total / variance(*total_, cell) : 1;
        return {passed * scale + alpha_, (total - passed) * scale + beta_};
    }

    double limit(int cell, bool is_upper) const {
        const double total = total_->GetBinContent(cell), passed = passed_->GetBinContent(cell);
        if (is_weighted_ && total <= 0) return GetEfficiency(cell);
        if (is_bayesian()) {
            const auto [a, b] = posterior(cell);
            return Bayesian(0, 0, level_, a, b, is_upper);
        }
        if (const double share = passed / total; is_weighted_) {
            const double square = variance(*passed_, cell) * (1 - 2 * share) +
                                  variance(*total_, cell) * share * share;
            return shifted(share, std::sqrt(square) / total, level_, is_upper);
        }
        constexpr std::array methods{ClopperPearson, Normal, Wilson, AgrestiCoull};
        return methods[option_](total, passed, level_, is_upper);
    }

    TH1 *passed_, *total_;
    EStatOption option_ = kFCP;
    double level_ = 0.682689492137, alpha_ = 1, beta_ = 1;
    bool is_weighted_ = false;
};
