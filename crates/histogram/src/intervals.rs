//! Confidence intervals of efficiencies and of counts, as ROOT's `TEfficiency` has them.

use statrs::function::{beta, erf, gamma};

/// The ways to get the interval of an efficiency, with ROOT's numbers for them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    ClopperPearson = 0,
    Normal = 1,
    Wilson = 2,
    AgrestiCoull = 3,
    FeldmanCousins = 4,
    /// For these two, `passed` and `total - passed` are the parameters of a beta distribution.
    CentralBayesian = 5,
    ShortestBayesian = 6,
    MidP = 8,
}

impl Method {
    /// Converts ROOT's number for a method. None if it is not one of these.
    pub fn of_code(code: i32) -> Option<Self> {
        use Method::*;
        let frequentist = [ClopperPearson, Normal, Wilson, AgrestiCoull, FeldmanCousins, MidP];
        let mut all = frequentist.into_iter().chain([CentralBayesian, ShortestBayesian]);
        all.find(|&method| method as i32 == code)
    }

    /// Returns one end of the interval that holds the efficiency with the probability `level`.
    pub fn limit(self, total: f64, passed: f64, level: f64, is_upper: bool) -> f64 {
        let failed = total - passed;
        let tail = if is_upper { (1.0 + level) / 2.0 } else { (1.0 - level) / 2.0 };
        let pull = normal_quantile(tail);
        let edge = f64::from(is_upper);
        let square = pull * pull;
        match self {
            Self::ClopperPearson if passed == if is_upper { total } else { 0.0 } => edge,
            Self::ClopperPearson => beta_quantile(tail, passed + edge, failed + 1.0 - edge),
            Self::Normal | Self::Wilson if total == 0.0 => edge,
            Self::Normal => {
                let spread = (passed * failed / total).sqrt() / total;
                (passed / total + pull * spread).clamp(0.0, 1.0)
            }
            Self::Wilson => {
                let spread = (passed * failed / total + square / 4.0).sqrt();
                ((passed + square / 2.0 + pull * spread) / (total + square)).clamp(0.0, 1.0)
            }
            Self::AgrestiCoull => {
                Self::Normal.limit(total + square, passed + square / 2.0, level, is_upper)
            }
            Self::FeldmanCousins => feldman_cousins(total, passed, level, is_upper),
            Self::CentralBayesian | Self::ShortestBayesian if passed <= 0.0 || failed <= 0.0 => {
                edge
            }
            Self::CentralBayesian => beta_quantile(tail, passed, failed),
            Self::ShortestBayesian => shortest(passed, failed, level)[usize::from(is_upper)],
            Self::MidP => mid_p(total, passed, tail),
        }
    }
}

/// Returns the quantile of the standard normal distribution.
pub fn normal_quantile(probability: f64) -> f64 {
    -std::f64::consts::SQRT_2 * erf::erfc_inv(2.0 * probability)
}

/// Returns the quantile of a gamma distribution of scale one, which bounds the mean of a Poisson
/// count.
pub fn gamma_quantile(probability: f64, shape: f64) -> f64 {
    let is_below = |x: f64| gamma::checked_gamma_lr(shape, x).is_ok_and(|p| p < probability);
    boundary(shape + 40.0 * (shape.sqrt() + 1.0), is_below)
}

fn beta_quantile(probability: f64, a: f64, b: f64) -> f64 {
    match a > 0.0 && b > 0.0 {
        true => boundary(1.0, |x| beta_cdf(x, a, b) < probability),
        false => f64::NAN,
    }
}

fn beta_cdf(x: f64, a: f64, b: f64) -> f64 {
    beta::checked_beta_reg(a, b, x).unwrap_or(f64::NAN)
}

/// Finds by bisection where `is_below` stops being true, between zero and `high`.
fn boundary(mut high: f64, is_below: impl Fn(f64) -> bool) -> f64 {
    let mut low = 0.0;
    for _ in 0..60 {
        let middle = (low + high) / 2.0;
        *(if is_below(middle) { &mut low } else { &mut high }) = middle;
    }
    (low + high) / 2.0
}

/// Returns the logarithm of a binomial probability, also for counts that are not integers.
fn ln_binomial(total: f64, passed: f64, share: f64) -> f64 {
    let ways = gamma::ln_gamma(total + 1.0)
        - gamma::ln_gamma(passed + 1.0)
        - gamma::ln_gamma(total - passed + 1.0);
    let term = |count: f64, chance: f64| if count == 0.0 { 0.0 } else { count * chance.ln() };
    ways + term(passed, share) + term(total - passed, 1.0 - share)
}

/// Finds an end of Lancaster's interval, in which the observed count has half its probability in
/// each tail.
fn mid_p(total: f64, passed: f64, tail: f64) -> f64 {
    if passed > 0.0 && passed < 1.0 {
        let [none, one] = [0.0, 1.0].map(|count| mid_p(total, count, tail));
        return none + passed * (one - none);
    }
    boundary(1.0, |share| {
        let fewer =
            if passed < 1.0 { 0.0 } else { 1.0 - beta_cdf(share, passed, total - passed + 1.0) };
        fewer + ln_binomial(total, passed, share).exp() / 2.0 > 1.0 - tail
    })
}

/// Finds an end of the interval by Neyman's construction, with the counts in the order of their
/// likelihood ratios.
fn feldman_cousins(total: f64, passed: f64, level: f64, is_upper: bool) -> f64 {
    let total = total.floor();
    let accepted = |share: f64| {
        let chance = |count: f64| ln_binomial(total, count, share);
        let ratio = |count: f64| match (0.0..=total).contains(&count) {
            true => chance(count) - ln_binomial(total, count, count / total),
            false => f64::NEG_INFINITY,
        };
        // The ratio falls on both sides of the expected count, so the set grows outwards from it.
        let mut below = (share * total).floor();
        let mut above = below + 1.0;
        let mut covered = 0.0;
        while covered < level && (below >= 0.0 || above <= total) && above < above + 1.0 {
            let goes_down = above > total || (below >= 0.0 && ratio(below) >= ratio(above));
            covered += chance(if goes_down { below } else { above }).exp();
            if goes_down { below -= 1.0 } else { above += 1.0 }
        }
        (below + 1.0, above - 1.0)
    };
    boundary(1.0, |share| match accepted(share) {
        (fewest, _) if is_upper => fewest <= passed,
        (_, most) => most < passed,
    })
}

/// Finds the shortest interval of a beta distribution, whose ends have the same density.
fn shortest(a: f64, b: f64, level: f64) -> [f64; 2] {
    let ends = |below: f64| [below, below + level].map(|share| beta_quantile(share, a, b));
    let ln_density = |x: f64| (a - 1.0) * x.ln() + (b - 1.0) * (1.0 - x).ln();
    match (a > 1.0, b > 1.0) {
        (true, true) => ends(boundary(1.0 - level, |below| {
            let [low, high] = ends(below);
            ln_density(low) < ln_density(high)
        })),
        _ if a == b => ends((1.0 - level) / 2.0),
        _ if a < b => [0.0, ends(0.0)[1]],
        _ => [ends(1.0 - level)[0], 1.0],
    }
}
