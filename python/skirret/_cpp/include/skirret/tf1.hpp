// TF1 and TF2: functions with parameters. `functions.py` translates and compiles their formulas.
#pragma once

#include <functional>

#include "kept.hpp"
#include "linked.hpp"
#include "trandom.hpp"

// A function with parameters and a range, made from a formula or a callable.
class TF1 : public skirret::detail::Linked {
    using Function = std::function<double(double* point, double* parameters)>;

  public:
    TF1() = default;
    TF1(const char* name, const char* formula, double low = 0, double high = 1)
        : Linked(name, formula), low_(low), high_(high) {
        auto reply = skirret::detail::ask("parse_formula", formula);
        reply.list();
        read_definition(reply);
    }

    template <class Callable>
    requires std::is_invocable_r_v<double, Callable&, double*, double*> TF1(const char* name,
                                                                            Callable function,
                                                                            double low = 0,
                                                                            double high = 1,
                                                                            int num_parameters = 0)
        : Linked(name, name),
          function_(function),
          parameters_(num_parameters),
          low_(low),
          high_(high) {
        for (int idx = 0; idx < num_parameters; ++idx) names_.push_back(numbered(idx));
    }

    const char* ClassName() const override { return "TF1"; }

    // For Python to call a function that C++ defines, a copy of it is stored with `skirret_keep`.
    void write_to(skirret::detail::Writer& writer) const override {
        if (!function_) skirret::detail::fail("this TF1 has neither a formula nor a function");
        if (code_.empty()) {
            code_ = "skirret_kept<std::function<double(double*, double*)>>(" +
                    std::to_string(skirret_keep(function_)) + ")(x, p)";
        }
        const std::vector<double> limits{low_, y_low_, high_, y_high_};
        write_state(writer, code_, formula_, number_, names_, parameters_, limits, num_points_);
    }

    TObject* Clone(const char* name = "") const override { return cloned(*this, name); }

    double Eval(double x, double y = 0, double z = 0, double t = 0) const {
        const double point[] = {x, y, z, t};
        return EvalPar(point);
    }

    double EvalPar(const double* point, const double* parameters = nullptr) const {
        return function_(const_cast<double*>(point),
                         const_cast<double*>(parameters ? parameters : parameters_.data()));
    }

    double operator()(double x, double y = 0, double z = 0, double t = 0) const {
        return Eval(x, y, z, t);
    }

    int GetNpar() const { return parameters_.size(); }
    int GetParNumber(const char* name) const {
        const auto found = std::find(names_.begin(), names_.end(), name);
        return found == names_.end() ? -1 : found - names_.begin();
    }
    const char* GetParName(int idx) const { return names_.at(idx).c_str(); }
    double GetParameter(int idx) const { return parameters_.at(idx); }
    double GetParameter(const char* name) const { return GetParameter(number_of(name)); }
    const double* GetParameters() const { return parameters_.data(); }
    void SetParName(int idx, const char* name) { names_.at(idx) = name; }
    void SetParameter(int idx, double value) {
        parameters_.at(idx) = value;
        cumulative_.clear();
    }
    void SetParameter(const char* name, double value) { SetParameter(number_of(name), value); }
    void FixParameter(int idx, double value) { SetParameter(idx, value); }

    void SetParameters(const double* values) {
        for (int idx = 0; idx < GetNpar(); ++idx) SetParameter(idx, values[idx]);
    }

    template <class... Values>
    void SetParameters(double first, Values... others) {
        const double values[] = {first, double(others)...};
        for (int idx = 0; idx < std::min<int>(GetNpar(), std::size(values)); ++idx)
            SetParameter(idx, values[idx]);
    }

    template <class... Names>
    void SetParNames(const Names&... names) {
        int idx = 0;
        (SetParName(idx++, std::string(names).c_str()), ...);
    }

    double GetXmin() const { return low_; }
    double GetXmax() const { return high_; }
    void SetRange(double low, double high) {
        low_ = low;
        high_ = high;
        cumulative_.clear();
    }
    int GetNpx() const { return num_points_; }
    void SetNpx(int count) {
        num_points_ = std::clamp(count, 4, 10'000'000);
        cumulative_.clear();
    }

    double Integral(double low, double high) const {
        if (std::isfinite(low) && std::isfinite(high))
            return skirret::detail::integral_of(std::cref(*this), low, high);
        const auto by_angle = [&](double angle) {
            return Eval(std::tan(angle)) / skirret::detail::squared(std::cos(angle));
        };
        return skirret::detail::integral_of(by_angle, std::atan(low), std::atan(high));
    }

    // Differentiates by Richardson's extrapolation, with a step of this `share` of the range.
    double Derivative(double x, const double* parameters = nullptr, double share = 0.001) const {
        const auto slope = [&](double step) {
            const double right[4] = {x + step};
            const double left[4] = {x - step};
            return (EvalPar(right, parameters) - EvalPar(left, parameters)) / (2 * step);
        };
        const double step = share * std::fabs(high_ - low_);
        return (4 * slope(step / 2) - slope(step)) / 3;
    }

    // Samples as ROOT does, by inverting the integral, taken as a parabola between two points.
    // Those are spaced logarithmically if the range is wide.
    double GetRandom(TRandom* generator = nullptr) {
        if (cumulative_.empty()) tabulate();
        const double drawn = (generator ? generator : gRandom)->Rndm();
        const int idx = std::upper_bound(cumulative_.begin(), cumulative_.end() - 1, drawn) -
                        cumulative_.begin() - 1;
        const double rest = drawn - cumulative_[idx];
        const double whole = cumulative_[idx + 1] - cumulative_[idx];
        const double width = position(1) - position(0);
        const double bend = 2 * (whole - 2 * first_halves_[idx]) / (width * width);
        const double curve = std::fabs(bend) < 1e-8 ? 0 : bend;
        const double slope = whole / width - curve * width;
        const double offset =
            curve == 0 ? rest / slope
                       : (std::sqrt(slope * slope + 4 * curve * rest) - slope) / (2 * curve);
        return x_at(position(idx) + offset);
    }

  protected:
    double y_low_ = 0;
    double y_high_ = 1;

  private:
    static std::string numbered(int idx) {
        char name[16];
        std::snprintf(name, sizeof name, "p%d", idx);
        return name;
    }

    void read_definition(skirret::detail::Reader& reader) {
        const std::string earlier = code_;
        reader.read(code_, formula_, number_, names_, parameters_);
        if (code_ == earlier) return;
        auto reply = skirret::detail::ask("compile_function", code_);
        function_ = reply.get<double (*)(double*, double*)>();
    }

    void read_state(skirret::detail::Reader& reader) override {
        read_definition(reader);
        const auto limits = reader.get<std::vector<double>>();
        low_ = limits[0];
        y_low_ = limits[1];
        high_ = limits[2];
        y_high_ = limits[3];
        reader.read(num_points_);
        cumulative_.clear();
    }

    int number_of(const char* name) const {
        if (GetParNumber(name) < 0) throw std::out_of_range(name_ + " has no parameter " + name);
        return GetParNumber(name);
    }

    bool is_logarithmic() const { return low_ > 0 && high_ / low_ > num_points_; }
    double x_at(double position) const {
        return is_logarithmic() ? std::pow(10, position) : position;
    }
    double position(double idx) const {
        const double share = idx / num_points_;
        return is_logarithmic() ? std::lerp(std::log10(low_), std::log10(high_), share)
                                : std::lerp(low_, high_, share);
    }

    void tabulate() {
        const auto area = [&](double from, double to) {
            return Integral(x_at(position(from)), x_at(position(to)));
        };
        std::vector<double> sums{0};
        first_halves_.clear();
        for (int idx = 0; idx < num_points_; ++idx) {
            sums.push_back(sums.back() + std::fabs(area(idx, idx + 1)));
            first_halves_.push_back(area(idx, idx + 0.5));
        }
        const double total = sums.back();
        if (total == 0)
            skirret::detail::fail("GetRandom needs a function whose integral is not zero");
        for (auto* values : {&sums, &first_halves_}) {
            for (double& value : *values) value /= total;
        }
        cumulative_ = std::move(sums);
    }

    Function function_;
    // The C++ by which Python evaluates it. The next two are any expanded formula, and `fNumber`.
    mutable std::string code_;
    std::string formula_;
    int number_ = 0;
    std::vector<std::string> names_;
    std::vector<double> parameters_;
    double low_ = 0;
    double high_ = 1;
    int num_points_ = 100;
    // For GetRandom: the share of the integral below each point, and in the half step after it.
    std::vector<double> cumulative_;
    std::vector<double> first_halves_;
};

// A function of two variables, which C++ can evaluate, but not integrate or sample.
class TF2 : public TF1 {
  public:
    TF2() = default;
    TF2(const char* name, const char* formula, double low = 0, double high = 1, double y_low = 0,
        double y_high = 1)
        : TF1(name, formula, low, high) {
        y_low_ = y_low;
        y_high_ = y_high;
    }

    const char* ClassName() const override { return "TF2"; }
    TObject* Clone(const char* name = "") const override { return cloned(*this, name); }
    void Integral(double, double) const = delete;
    void GetRandom() = delete;
};
