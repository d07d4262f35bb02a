// Special functions, and the numerical methods that distributions and TF1 are built on.
#pragma once

#include "basics.hpp"

// The core defines these functions. The incomplete ones are regularised.
extern "C" {
double skirret_special_lower_gamma(double a, double x);
double skirret_special_upper_gamma(double a, double x);
double skirret_special_beta(double x, double a, double b);
double skirret_special_inverse_erfc(double p);
double skirret_special_landau_density(double v);
double skirret_special_efficiency_limit(int method, double total, double passed, double level,
                                        bool is_upper);
}

namespace skirret::detail {

// Evaluates a polynomial whose coefficients start with the constant term.
inline double polynomial(double x, std::initializer_list<double> coefficients) {
    double sum = 0;
    for (auto next = coefficients.end(); next != coefficients.begin();) sum = sum * x + *--next;
    return sum;
}

// Solves `function(x) == value` for an increasing function, between limits that may be infinite.
template <class Function>
double inverse_of(Function function, double value, double low, double high) {
    if (std::isnan(value)) return value;
    for (double step = 1; std::isinf(low) || std::isinf(high); step *= 2) {
        const double x = std::isinf(high) ? std::fmax(low, 0) + step : std::fmin(high, 0) - step;
        if (std::isinf(x)) return x;
        (function(x) < value ? low : high) = x;
    }
    // False position, after the Illinois algorithm. Every third step bisects, to bound the work.
    double at_low = function(low) - value;
    double at_high = function(high) - value;
    if (at_low >= 0) return low;
    for (int step = 1, side = 0; high - low > 4 * DBL_EPSILON * std::fabs(low + high); ++step) {
        double x = (low * at_high - high * at_low) / (at_high - at_low);
        if (step % 3 == 0 || !(low < x && x < high)) x = low + (high - low) / 2;
        if (x <= low || x >= high) break;
        const double gap = function(x) - value;
        if (gap == 0 || std::isnan(gap)) return x + gap;
        if (gap < 0) {
            low = x;
            at_low = gap;
            at_high /= side < 0 ? 2 : 1;
            side = -1;
        } else {
            high = x;
            at_high = gap;
            at_low /= side > 0 ? 2 : 1;
            side = 1;
        }
    }
    return low + (high - low) / 2;
}

// Gauss-Legendre quadrature with five points.
template <class Function>
double quadrature(Function& function, double low, double high) {
    const double middle = (low + high) / 2;
    const double half = (high - low) / 2;
    const double root = std::sqrt(10. / 7);
    double sum = 128. / 225 * function(middle);
    for (const int sign : {-1, 1}) {
        const double offset = half * std::sqrt(5 + 2 * sign * root) / 3;
        sum += (322 - 13 * sign * std::sqrt(70.)) / 900 *
               (function(middle - offset) + function(middle + offset));
    }
    return half * sum;
}

// Integrates by halving the interval, until that changes `estimate` by less than the tolerance.
template <class Function>
double refined(Function& function, double low, double high, double estimate, double tolerance,
               int depth) {
    const double middle = (low + high) / 2;
    const double left = quadrature(function, low, middle);
    const double right = quadrature(function, middle, high);
    if (depth == 0 || !(std::fabs(left + right - estimate) > tolerance)) return left + right;
    return refined(function, low, middle, left, tolerance, depth - 1) +
           refined(function, middle, high, right, tolerance, depth - 1);
}

// Integrates adaptively between finite limits.
template <class Function>
double integral_of(Function function, double low, double high) {
    constexpr int kSegments = 16;
    constexpr int kMostHalvings = 40;
    const auto edge = [&](int idx) { return low + idx * (high - low) / kSegments; };
    double estimates[kSegments];
    double size = 0;
    double sum = 0;
    for (int idx = 0; idx < kSegments; ++idx) {
        size += std::fabs(estimates[idx] = quadrature(function, edge(idx), edge(idx + 1)));
    }
    for (int idx = 0; idx < kSegments; ++idx) {
        const double improved =
            refined(function, edge(idx), edge(idx + 1), estimates[idx], 1e-6 * size, 8);
        size += std::fmax(std::fabs(improved) - std::fabs(estimates[idx]), 0);
    }
    for (int idx = 0; idx < kSegments; ++idx) {
        sum += refined(function, edge(idx), edge(idx + 1), estimates[idx], 1e-13 * size,
                       kMostHalvings);
    }
    return sum;
}

// The cumulative Landau distribution, by Zolotarev's integral for a stable distribution.
inline double landau_distribution(double v) {
    const auto term = [&](double angle) {
        return std::exp(-angle / std::sin(angle) * std::exp(-v - angle / std::tan(angle)));
    };
    return integral_of(term, 0, M_PI) / M_PI;
}

// The quantiles at each thousandth, to six decimals as in Kölbig and Schorr, "A program package for
// the Landau distribution".
struct LandauQuantiles {
    LandauQuantiles() {
        double v = -2.2;
        for (int idx = 6; idx < 983; ++idx) {
            for (int step = 0; step < 4; ++step)
                v -= (landau_distribution(v) - idx / 1000.) / skirret_special_landau_density(v);
            at[idx] = std::round(v * 1e6) / 1e6;
        }
    }

    double at[983] = {};
};

namespace scratch {
inline const double* landau_quantiles() {
    static const LandauQuantiles quantiles;
    return quantiles.at;
}
}  // namespace scratch

// The Landau quantile: interpolated from the table, and by that paper's formulas in the tails.
inline double landau_inverse(double p) {
    if (!(p > 0 && p < 1)) return std::isnan(p) ? p : p <= 0 ? -INFINITY : INFINITY;
    const int idx = 1000 * p;
    if (idx < 7) {
        const double v = std::log(p);
        return polynomial(1 / v, {0.99858950, 34.5213058, 17.0854528}) /
               polynomial(1 / v, {1, 34.1760202, 4.01244582}) * (-std::log(-0.91893853 - v) - 1);
    }
    if (const double u = 1 - p; idx > 980) {
        return p <= 0.999 ? polynomial(u, {1.00060006, 263.991156, 4373.20068}) /
                                polynomial(u, {0, 1, 257.368075, 3414.48018})
                          : polynomial(u, {1.00001538, 6075.14119, 734266.409}) /
                                polynomial(u, {0, 1, 6065.11919, 694021.044});
    }
    const double* at = scratch::landau_quantiles() + idx;
    const double share = 1000 * p - idx;
    const double bend = idx >= 70 && idx < 800 ? 0 : at[2] - at[1] - at[0] + at[-1];
    return at[0] + share * (at[1] - at[0] - (1 - share) * bend / 4);
}

}  // namespace skirret::detail
