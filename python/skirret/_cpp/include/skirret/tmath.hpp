// The commonly used part of TMath.
#pragma once

#include "distributions.hpp"

namespace TMath {

constexpr double Pi() { return M_PI; }
constexpr double TwoPi() { return 2 * M_PI; }
constexpr double PiOver2() { return M_PI_2; }
constexpr double PiOver4() { return M_PI_4; }
constexpr double InvPi() { return 1 / M_PI; }
constexpr double RadToDeg() { return 180 / M_PI; }
constexpr double DegToRad() { return M_PI / 180; }
constexpr double Sqrt2() { return M_SQRT2; }
constexpr double E() { return M_E; }
constexpr double Ln10() { return M_LN10; }
constexpr double LogE() { return M_LOG10E; }
constexpr double C() { return 299792458; }
constexpr double Infinity() { return std::numeric_limits<double>::infinity(); }
constexpr double QuietNaN() { return std::numeric_limits<double>::quiet_NaN(); }

inline double Sq(double x) { return x * x; }
inline double Sqrt(double x) { return std::sqrt(x); }
inline double Power(double x, double y) { return std::pow(x, y); }
inline double Hypot(double x, double y) { return std::hypot(x, y); }
inline double Exp(double x) { return std::exp(x); }
inline double Log(double x) { return std::log(x); }
inline double Log2(double x) { return std::log2(x); }
inline double Log10(double x) { return std::log10(x); }
inline double Sin(double x) { return std::sin(x); }
inline double Cos(double x) { return std::cos(x); }
inline double Tan(double x) { return std::tan(x); }
inline double ASin(double x) { return std::asin(x); }
inline double ACos(double x) { return std::acos(x); }
inline double ATan(double x) { return std::atan(x); }
inline double ATan2(double y, double x) { return x == 0 && y == 0 ? 0 : std::atan2(y, x); }
inline double SinH(double x) { return std::sinh(x); }
inline double CosH(double x) { return std::cosh(x); }
inline double TanH(double x) { return std::tanh(x); }
inline double ASinH(double x) { return std::asinh(x); }
inline double ACosH(double x) { return std::acosh(x); }
inline double ATanH(double x) { return std::atanh(x); }
inline double Erf(double x) { return std::erf(x); }
inline double Erfc(double x) { return std::erfc(x); }
inline double Freq(double x) { return std::erfc(-x / M_SQRT2) / 2; }
inline double Gamma(double x) { return std::tgamma(x); }
inline double LnGamma(double x) { return std::lgamma(x); }
inline double Factorial(int n) { return std::round(std::tgamma(std::max(n, 0) + 1)); }
inline double Floor(double x) { return std::floor(x); }
inline double Ceil(double x) { return std::ceil(x); }
inline int FloorNint(double x) { return std::floor(x); }
inline int CeilNint(double x) { return std::ceil(x); }
inline int Nint(double x) { return std::rint(x); }
inline bool Even(long n) { return !(n & 1); }
inline bool Odd(long n) { return n & 1; }
inline bool IsNaN(double x) { return std::isnan(x); }
inline int Finite(double x) { return std::isfinite(x); }

inline bool AreEqualAbs(double a, double b, double tolerance) {
    return std::fabs(a - b) < tolerance || std::fabs(a - b) < DBL_MIN;
}

inline bool AreEqualRel(double a, double b, double tolerance) {
    const double gap = std::fabs(a - b);
    return gap <= tolerance * (std::fabs(a) + std::fabs(b)) / 2 || gap < DBL_MIN;
}

template <class T>
T Abs(T x) {
    if constexpr (std::is_unsigned_v<T>) {
        return x;
    } else {
        return std::abs(x);
    }
}

template <class T, class U>
T Sign(T x, U sign) {
    return std::signbit(double(sign)) ? -Abs(x) : Abs(x);
}

template <class T, class U>
std::common_type_t<T, U> Min(T a, U b) {
    return a <= b ? a : b;
}

template <class T, class U>
std::common_type_t<T, U> Max(T a, U b) {
    return a >= b ? a : b;
}

template <class T>
T Range(T low, T high, T x) {
    return x < low ? low : x > high ? high : x;
}

inline double Gaus(double x, double mean = 0, double sigma = 1, bool is_density = false) {
    const double pull = (x - mean) / sigma;
    const double norm = is_density ? std::sqrt(2 * M_PI) * sigma : 1;
    return sigma == 0 ? 1e30 : std::exp(-0.5 * pull * pull) / norm;
}

inline double BreitWigner(double x, double mean = 0, double width = 1) {
    return width / (Sq(x - mean) + width * width / 4) / (2 * M_PI);
}

inline double Poisson(double n, double mean) {
    return n < 0 ? 0 : std::exp((n == 0 ? 0 : n * std::log(mean) - std::lgamma(n + 1)) - mean);
}

inline double PoissonI(double n, double mean) { return n < 0 ? 0 : Poisson(std::floor(n), mean); }

// The probability of a chi-square above `chi2`.
inline double Prob(double chi2, int degrees) {
    return degrees <= 0 || chi2 < 0 ? 0 : ROOT::Math::chisquared_cdf_c(chi2, degrees);
}

inline double Gamma(double a, double x) { return ROOT::Math::inc_gamma(a, x); }
inline double Beta(double a, double b) { return ROOT::Math::beta(a, b); }
inline double BetaIncomplete(double x, double a, double b) { return ROOT::Math::inc_beta(x, a, b); }
inline double ErfcInverse(double p) {
    return p <= 0 || p >= 2 ? 0 : skirret_special_inverse_erfc(p);
}
inline double ErfInverse(double x) {
    return std::fabs(x) < 1e-6 ? x * std::sqrt(M_PI) / 2 : ErfcInverse(1 - x);
}
inline double BesselI(int n, double x) {
    return std::cyl_bessel_i(n, std::fabs(x)) * (x < 0 && Odd(n) ? -1 : 1);
}
inline double BesselK(int n, double x) { return x <= 0 ? 0 : std::cyl_bessel_k(n, x); }
inline double BesselI0(double x) { return BesselI(0, x); }
inline double BesselI1(double x) { return BesselI(1, x); }
inline double BesselK0(double x) { return BesselK(0, x); }
inline double BesselK1(double x) { return BesselK(1, x); }

inline double Binomial(int n, int k) {
    if (n < 0 || k < 0 || n < k) return NAN;
    double count = 1;
    for (int idx = 1; idx <= std::min(k, n - k); ++idx) count = count * (n + 1 - idx) / idx;
    return count;
}

// The probability of at least `k` successes.
inline double BinomialI(double p, int n, int k) {
    return k <= 0 ? 1 : k > n ? 0 : BetaIncomplete(p, k, n - k + 1);
}

inline double NormQuantile(double p) {
    return p <= 0 || p >= 1 ? 0 : ROOT::Math::normal_quantile(p);
}
inline double ChisquareQuantile(double p, double degrees) {
    return ROOT::Math::chisquared_quantile(p, degrees);
}
inline double Student(double t, double degrees) {
    return degrees < 1 ? 0 : ROOT::Math::tdistribution_pdf(t, degrees);
}
inline double StudentI(double t, double degrees) {
    return ROOT::Math::tdistribution_cdf(t, degrees);
}
inline double StudentQuantile(double p, double degrees, bool is_lower_tail = true) {
    return ROOT::Math::tdistribution_quantile(is_lower_tail ? p : 1 - p, degrees);
}
inline double FDist(double f, double n, double m) { return ROOT::Math::fdistribution_pdf(f, n, m); }
inline double FDistI(double f, double n, double m) {
    return ROOT::Math::fdistribution_cdf(f, n, m);
}
inline double BetaDist(double x, double a, double b) { return ROOT::Math::beta_pdf(x, a, b); }
inline double BetaDistI(double x, double a, double b) { return BetaIncomplete(x, a, b); }
inline double CauchyDist(double x, double mode = 0, double width = 1) {
    return ROOT::Math::cauchy_pdf(x, width, mode);
}
inline double GammaDist(double x, double shape, double start = 0, double scale = 1) {
    return ROOT::Math::gamma_pdf(x, shape, scale, start);
}
inline double LogNormal(double x, double sigma, double start = 0, double median = 1) {
    return ROOT::Math::lognormal_pdf(x, std::log(median), sigma, start);
}
inline double LaplaceDist(double x, double mean = 0, double scale = 1) {
    return std::exp(-std::fabs((x - mean) / scale)) / (2 * scale);
}
inline double LaplaceDistI(double x, double mean = 0, double scale = 1) {
    const double tail = scale * LaplaceDist(x, mean, scale);
    return x <= mean ? tail : 1 - tail;
}

inline double Landau(double x, double mode = 0, double width = 1, bool is_density = false) {
    return ROOT::Math::landau_pdf(x, width, mode) * (is_density ? 1 : width);
}
inline double LandauI(double x) { return ROOT::Math::landau_cdf(x); }

inline double BreitWignerRelativistic(double x, double mass = 0, double width = 1) {
    const double gamma = std::sqrt(Sq(mass) * (Sq(mass) + Sq(width)));
    const double norm = 2 * M_SQRT2 / M_PI * mass * width * gamma / std::sqrt(Sq(mass) + gamma);
    return norm / (Sq(Sq(x) - Sq(mass)) + Sq(mass * width));
}

// A Gaussian, convolved with a Breit-Wigner distribution. The last argument is ROOT's precision.
inline double Voigt(double x, double sigma, double width, int = 4) {
    if (sigma < 0 || width < 0 || (sigma == 0 && width == 0)) return 0;
    if (sigma == 0 || width == 0)
        return sigma == 0 ? BreitWigner(x, 0, width) : Gaus(x, 0, sigma, true);
    // The variable is the angle whose tangent is the shift, over nine sigmas to each side.
    const auto angle_of = [&](double shift) { return std::atan(2 * shift / width); };
    const auto term = [&](double angle) {
        return Gaus(x, width / 2 * std::tan(angle), sigma, true);
    };
    return skirret::detail::integral_of(term, angle_of(x - 9 * sigma), angle_of(x + 9 * sigma)) /
           M_PI;
}

// The probability that Kolmogorov's statistic is above `z`.
inline double KolmogorovProb(double z) {
    double sum = 0;
    for (int j = 1; j < 50; ++j) sum += (Odd(j) ? 2 : -2) * std::exp(-2 * Sq(j * z));
    return std::fabs(z) < 0.2 ? 1 : sum;
}

template <class Iterator>
double Mean(Iterator first, Iterator last) {
    double sum = 0;
    for (auto item = first; item != last; ++item) sum += *item;
    return sum / std::distance(first, last);
}

template <class Iterator>
double StdDev(Iterator first, Iterator last) {
    const double mean = Mean(first, last);
    const double count = std::distance(first, last);
    double sum = 0;
    for (auto item = first; item != last; ++item) sum += Sq(*item - mean);
    return count > 1 ? std::sqrt(sum / (count - 1)) : 0;
}

template <class Iterator>
double RMS(Iterator first, Iterator last) {
    return StdDev(first, last);
}
template <class T>
double Mean(Long64_t count, const T* items) {
    return Mean(items, items + count);
}
template <class T>
double StdDev(Long64_t count, const T* items) {
    return StdDev(items, items + count);
}
template <class T>
double RMS(Long64_t count, const T* items) {
    return StdDev(count, items);
}

template <class T>
double Median(Long64_t count, const T* items) {
    std::vector<double> sorted(items, items + count);
    std::sort(sorted.begin(), sorted.end());
    return count > 0 ? (sorted[(count - 1) / 2] + sorted[count / 2]) / 2 : 0;
}

template <class T>
Long64_t LocMin(Long64_t count, const T* items) {
    return count > 0 ? std::min_element(items, items + count) - items : -1;
}

template <class T>
Long64_t LocMax(Long64_t count, const T* items) {
    return count > 0 ? std::max_element(items, items + count) - items : -1;
}

template <class T>
T MinElement(Long64_t count, const T* items) {
    return count > 0 ? items[LocMin(count, items)] : skirret::detail::out_of_bounds_item<T>();
}

template <class T>
T MaxElement(Long64_t count, const T* items) {
    return count > 0 ? items[LocMax(count, items)] : skirret::detail::out_of_bounds_item<T>();
}

// Returns the index of the first sorted item that equals `value`, or else of the last below it.
template <class T>
Long64_t BinarySearch(Long64_t count, const T* items, T value) {
    const Long64_t idx = std::lower_bound(items, items + count, value) - items;
    return idx < count && items[idx] == value ? idx : idx - 1;
}

template <class T, class Index>
void Sort(Index count, const T* items, Index* order, bool descends = true) {
    for (Index idx = 0; idx < count; ++idx) order[idx] = idx;
    std::stable_sort(order, order + count, [&](Index a, Index b) {
        return descends ? items[a] > items[b] : items[a] < items[b];
    });
}

}  // namespace TMath
