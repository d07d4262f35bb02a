// The common part of TMath.
#pragma once

#include "basics.hpp"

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
    const double pull = (x - mean) / sigma, norm = is_density ? std::sqrt(2 * M_PI) * sigma : 1;
    return sigma == 0 ? 1e30 : std::exp(-0.5 * pull * pull) / norm;
}

inline double BreitWigner(double x, double mean = 0, double width = 1) {
    return width / (Sq(x - mean) + width * width / 4) / (2 * M_PI);
}

inline double Poisson(double n, double mean) {
    return n < 0 ? 0 : std::exp((n == 0 ? 0 : n * std::log(mean) - std::lgamma(n + 1)) - mean);
}

// The chance of a higher chi-square. Each term is what two more degrees of freedom add.
inline double Prob(double chi2, int degrees) {
    if (degrees <= 0 || chi2 <= 0) return degrees > 0 && chi2 == 0;
    const double half = chi2 / 2;
    double total = Odd(degrees) ? std::erfc(std::sqrt(half)) : 0;
    for (double power = degrees / 2. - 1; power >= 0; --power) total += Poisson(power, half);
    return total;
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
    return count > 0 ? items[LocMin(count, items)] : skirret::detail::nothing<T>();
}

template <class T>
T MaxElement(Long64_t count, const T* items) {
    return count > 0 ? items[LocMax(count, items)] : skirret::detail::nothing<T>();
}

// The index of the first of some ascending items that equals `value`, or else of the last below it.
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
