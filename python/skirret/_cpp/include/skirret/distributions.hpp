// The densities, distribution functions and quantiles of ROOT::Math. A name that ends in `_c` is
// for the upper tail.
#pragma once

#include "special.hpp"

namespace ROOT::Math {

inline double erf(double x) { return std::erf(x); }
inline double erfc(double x) { return std::erfc(x); }
inline double tgamma(double x) { return std::tgamma(x); }
inline double lgamma(double x) { return std::lgamma(x); }
inline double beta(double a, double b) {
    return std::exp(std::lgamma(a) + std::lgamma(b) - std::lgamma(a + b));
}
inline double inc_gamma(double a, double x) {
    return a <= 0 ? 1 : x <= 0 ? 0 : skirret_special_lower_gamma(a, x);
}
inline double inc_gamma_c(double a, double x) {
    return a <= 0 ? 0 : x <= 0 ? 1 : skirret_special_upper_gamma(a, x);
}
inline double inc_beta(double x, double a, double b) {
    return a <= 0 || b <= 0 || x <= 0 ? 0 : x >= 1 ? 1 : skirret_special_beta(x, a, b);
}

inline double normal_pdf(double x, double sigma = 1, double mean = 0) {
    return std::exp(-skirret::detail::squared((x - mean) / sigma) / 2) /
           (std::sqrt(2 * M_PI) * std::fabs(sigma));
}
inline double normal_cdf(double x, double sigma = 1, double mean = 0) {
    return std::erfc((mean - x) / (sigma * M_SQRT2)) / 2;
}
inline double normal_cdf_c(double x, double sigma = 1, double mean = 0) {
    return normal_cdf(mean, sigma, x);
}
inline double normal_quantile_c(double p, double sigma = 1) {
    return sigma * M_SQRT2 * skirret_special_inverse_erfc(2 * p);
}
inline double normal_quantile(double p, double sigma = 1) { return -normal_quantile_c(p, sigma); }
inline double gaussian_pdf(double x, double sigma = 1, double mean = 0) {
    return normal_pdf(x, sigma, mean);
}
inline double gaussian_cdf(double x, double sigma = 1, double mean = 0) {
    return normal_cdf(x, sigma, mean);
}
inline double gaussian_cdf_c(double x, double sigma = 1, double mean = 0) {
    return normal_cdf_c(x, sigma, mean);
}
inline double gaussian_quantile(double p, double sigma = 1) { return normal_quantile(p, sigma); }
inline double gaussian_quantile_c(double p, double sigma = 1) {
    return normal_quantile_c(p, sigma);
}

inline double bigaussian_pdf(double x, double y, double sigma_x = 1, double sigma_y = 1,
                             double rho = 0, double x0 = 0, double y0 = 0) {
    const double u = (x - x0) / sigma_x;
    const double v = (y - y0) / sigma_y;
    const double rest = 1 - rho * rho;
    return std::exp(-(u * u - 2 * rho * u * v + v * v) / (2 * rest)) /
           (2 * M_PI * sigma_x * sigma_y * std::sqrt(rest));
}

inline double lognormal_pdf(double x, double m, double s, double x0 = 0) {
    return x <= x0 ? 0 : normal_pdf(std::log(x - x0), s, m) / (x - x0);
}
inline double lognormal_cdf(double x, double m, double s, double x0 = 0) {
    return normal_cdf(std::log(x - x0), s, m);
}
inline double lognormal_cdf_c(double x, double m, double s, double x0 = 0) {
    return normal_cdf_c(std::log(x - x0), s, m);
}
inline double lognormal_quantile(double p, double m, double s) {
    return std::exp(m + normal_quantile(p, s));
}
inline double lognormal_quantile_c(double p, double m, double s) {
    return std::exp(m + normal_quantile_c(p, s));
}

inline double uniform_pdf(double x, double a, double b, double x0 = 0) {
    return x - x0 >= a && x - x0 < b ? 1 / (b - a) : 0;
}
inline double uniform_cdf(double x, double a, double b, double x0 = 0) {
    return std::clamp((x - x0 - a) / (b - a), 0., 1.);
}
inline double uniform_cdf_c(double x, double a, double b, double x0 = 0) {
    return std::clamp((b - x + x0) / (b - a), 0., 1.);
}
inline double uniform_quantile(double p, double a, double b) { return a + p * (b - a); }
inline double uniform_quantile_c(double p, double a, double b) { return b - p * (b - a); }

inline double exponential_pdf(double x, double rate, double x0 = 0) {
    return x < x0 ? 0 : rate * std::exp(-rate * (x - x0));
}
inline double exponential_cdf(double x, double rate, double x0 = 0) {
    return x < x0 ? 0 : -std::expm1(-rate * (x - x0));
}
inline double exponential_cdf_c(double x, double rate, double x0 = 0) {
    return x < x0 ? 1 : std::exp(-rate * (x - x0));
}
inline double exponential_quantile(double p, double rate) { return -std::log1p(-p) / rate; }
inline double exponential_quantile_c(double p, double rate) { return -std::log(p) / rate; }

inline double cauchy_pdf(double x, double b = 1, double x0 = 0) {
    return b / (M_PI * ((x - x0) * (x - x0) + b * b));
}
inline double cauchy_cdf(double x, double b, double x0 = 0) {
    return 0.5 + std::atan((x - x0) / b) / M_PI;
}
inline double cauchy_cdf_c(double x, double b, double x0 = 0) { return cauchy_cdf(x0, b, x); }
inline double cauchy_quantile(double p, double b) {
    return p <= 0 ? -INFINITY : p >= 1 ? INFINITY : b * std::tan(M_PI * (p - 0.5));
}
inline double cauchy_quantile_c(double p, double b) { return -cauchy_quantile(p, b); }
inline double breitwigner_pdf(double x, double width, double x0 = 0) {
    return cauchy_pdf(x, width / 2, x0);
}
inline double breitwigner_cdf(double x, double width, double x0 = 0) {
    return cauchy_cdf(x, width / 2, x0);
}
inline double breitwigner_cdf_c(double x, double width, double x0 = 0) {
    return cauchy_cdf_c(x, width / 2, x0);
}
inline double breitwigner_quantile(double p, double width) { return cauchy_quantile(p, width / 2); }
inline double breitwigner_quantile_c(double p, double width) {
    return cauchy_quantile_c(p, width / 2);
}

inline double gamma_pdf(double x, double shape, double scale, double x0 = 0) {
    if (x <= x0) return x == x0 && shape == 1 ? 1 / scale : 0;
    return std::exp((shape - 1) * std::log((x - x0) / scale) - (x - x0) / scale -
                    std::lgamma(shape)) /
           scale;
}
inline double gamma_cdf(double x, double shape, double scale, double x0 = 0) {
    return inc_gamma(shape, (x - x0) / scale);
}
inline double gamma_cdf_c(double x, double shape, double scale, double x0 = 0) {
    return inc_gamma_c(shape, (x - x0) / scale);
}
inline double gamma_quantile_c(double p, double shape, double scale) {
    const auto rising = [&](double x) { return -inc_gamma_c(shape, x); };
    return shape <= 0 ? 0
           : p <= 0   ? INFINITY
                      : scale * skirret::detail::inverse_of(rising, -p, 0, INFINITY);
}
inline double gamma_quantile(double p, double shape, double scale) {
    if (p > 0.5) return gamma_quantile_c(1 - p, shape, scale);
    return scale * skirret::detail::inverse_of([&](double x) { return inc_gamma(shape, x); }, p, 0,
                                               INFINITY);
}

inline double chisquared_pdf(double x, double degrees, double x0 = 0) {
    return gamma_pdf(x, degrees / 2, 2, x0);
}
inline double chisquared_cdf(double x, double degrees, double x0 = 0) {
    return gamma_cdf(x, degrees / 2, 2, x0);
}
inline double chisquared_cdf_c(double x, double degrees, double x0 = 0) {
    return gamma_cdf_c(x, degrees / 2, 2, x0);
}
inline double chisquared_quantile(double p, double degrees) {
    return gamma_quantile(p, degrees / 2, 2);
}
inline double chisquared_quantile_c(double p, double degrees) {
    return gamma_quantile_c(p, degrees / 2, 2);
}

inline double beta_pdf(double x, double a, double b) {
    if (x < 0 || x > 1) return 0;
    const double near_zero = a == 1 ? 0 : (a - 1) * std::log(x);
    const double near_one = b == 1 ? 0 : (b - 1) * std::log1p(-x);
    return std::exp(std::lgamma(a + b) - std::lgamma(a) - std::lgamma(b) + near_zero + near_one);
}
inline double beta_cdf(double x, double a, double b) { return inc_beta(x, a, b); }
inline double beta_cdf_c(double x, double a, double b) { return inc_beta(1 - x, b, a); }
inline double beta_quantile(double p, double a, double b) {
    return p >= 1
               ? 1
               : skirret::detail::inverse_of([&](double x) { return inc_beta(x, a, b); }, p, 0, 1);
}
inline double beta_quantile_c(double p, double a, double b) { return 1 - beta_quantile(p, b, a); }

inline double tdistribution_pdf(double x, double degrees, double x0 = 0) {
    return std::pow(1 + (x - x0) * (x - x0) / degrees, -(degrees + 1) / 2) /
           (std::sqrt(degrees) * beta(degrees / 2, 0.5));
}
inline double tdistribution_cdf(double x, double degrees, double x0 = 0) {
    const double tail = inc_beta(degrees / (degrees + (x - x0) * (x - x0)), degrees / 2, 0.5) / 2;
    return x > x0 ? 1 - tail : tail;
}
inline double tdistribution_cdf_c(double x, double degrees, double x0 = 0) {
    return tdistribution_cdf(x0, degrees, x);
}
inline double tdistribution_quantile(double p, double degrees) {
    const double share = beta_quantile(2 * std::fmin(p, 1 - p), degrees / 2, 0.5);
    return std::copysign(std::sqrt(degrees * (1 - share) / share), p - 0.5);
}
inline double tdistribution_quantile_c(double p, double degrees) {
    return -tdistribution_quantile(p, degrees);
}

inline double fdistribution_pdf(double x, double n, double m, double x0 = 0) {
    const double sum = m + n * (x - x0);
    return x < x0 ? 0 : beta_pdf(n * (x - x0) / sum, n / 2, m / 2) * n * m / (sum * sum);
}
inline double fdistribution_cdf(double x, double n, double m, double x0 = 0) {
    return x <= x0 ? 0 : inc_beta(n * (x - x0) / (m + n * (x - x0)), n / 2, m / 2);
}
inline double fdistribution_cdf_c(double x, double n, double m, double x0 = 0) {
    return x <= x0 ? 1 : inc_beta(m / (m + n * (x - x0)), m / 2, n / 2);
}
inline double fdistribution_quantile(double p, double n, double m) {
    const double share = beta_quantile(p, n / 2, m / 2);
    return m * share / (n * (1 - share));
}
inline double fdistribution_quantile_c(double p, double n, double m) {
    return 1 / fdistribution_quantile(p, m, n);
}

inline double poisson_pdf(unsigned n, double mean) {
    return mean < 0 ? NAN
                    : std::exp((n == 0 ? 0 : n * std::log(mean) - std::lgamma(n + 1.)) - mean);
}
inline double poisson_cdf(unsigned n, double mean) { return inc_gamma_c(n + 1., mean); }
inline double poisson_cdf_c(unsigned n, double mean) { return inc_gamma(n + 1., mean); }

inline double binomial_pdf(unsigned k, double p, unsigned n) {
    return k > n ? 0 : beta_pdf(p, k + 1., n - k + 1.) / (n + 1.);
}
inline double binomial_cdf(unsigned k, double p, unsigned n) {
    return k >= n ? 1 : inc_beta(1 - p, n - k, k + 1.);
}
inline double binomial_cdf_c(unsigned k, double p, unsigned n) {
    return k >= n ? 0 : inc_beta(p, k + 1., n - k);
}
inline double negative_binomial_pdf(unsigned k, double p, double n) {
    return beta_pdf(p, n, k + 1.) * p / (n + k);
}
inline double negative_binomial_cdf(unsigned k, double p, double n) {
    return inc_beta(p, n, k + 1.);
}
inline double negative_binomial_cdf_c(unsigned k, double p, double n) {
    return inc_beta(1 - p, k + 1., n);
}

inline double landau_pdf(double x, double width = 1, double x0 = 0) {
    return width <= 0 ? 0 : skirret_special_landau_density((x - x0) / width) / width;
}
inline double landau_cdf(double x, double width = 1, double x0 = 0) {
    return skirret::detail::landau_distribution((x - x0) / width);
}
inline double landau_cdf_c(double x, double width = 1, double x0 = 0) {
    return 1 - landau_cdf(x, width, x0);
}
inline double landau_quantile(double p, double width = 1) {
    return width <= 0 ? 0 : width * skirret::detail::landau_inverse(p);
}
inline double landau_quantile_c(double p, double width = 1) {
    return landau_quantile(1 - p, width);
}

// A Gaussian with a power law for its lower tail, or for its upper one if `alpha` is negative.
inline double crystalball_function(double x, double alpha, double n, double sigma,
                                   double mean = 0) {
    const double z = (alpha < 0 ? mean - x : x - mean) / sigma;
    const double a = std::fabs(alpha);
    if (sigma < 0) return 0;
    return z > -a ? std::exp(-z * z / 2)
                  : std::exp(-a * a / 2) * std::pow(n / a / (n / a - a - z), n);
}
inline double crystalball_pdf(double x, double alpha, double n, double sigma, double mean = 0) {
    const double a = std::fabs(alpha);
    const double tail = n / a / (n - 1) * std::exp(-a * a / 2);
    const double area = sigma * (tail + std::sqrt(2 * M_PI) * normal_cdf(a));
    return n <= 1 ? NAN : crystalball_function(x, alpha, n, sigma, mean) / area;
}
inline double crystalball_cdf(double x, double alpha, double n, double sigma, double mean = 0) {
    const double z = (alpha < 0 ? mean - x : x - mean) / sigma;
    const double a = std::fabs(alpha);
    const double joint = std::fmin(z, -a);
    const double tail = crystalball_pdf(joint, a, n, 1) * (n / a - a - joint) / (n - 1);
    const double core =
        crystalball_pdf(0, a, n, 1) * std::sqrt(2 * M_PI) * (normal_cdf(z) - normal_cdf(joint));
    return alpha < 0 ? 1 - tail - core : tail + core;
}
inline double crystalball_cdf_c(double x, double alpha, double n, double sigma, double mean = 0) {
    return 1 - crystalball_cdf(x, alpha, n, sigma, mean);
}

}  // namespace ROOT::Math
