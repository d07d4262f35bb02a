//! The limits of an axis that is fitted to its values.

/// Returns the limits that ROOT chooses for values from `min` to `max`: round ones within a margin
/// of 10%, and at least 1% outside the values.
pub(crate) fn covering_limits(bins: usize, mut min: f64, mut max: f64) -> (f64, f64) {
    // Beyond this, the axis's own length would overflow.
    min = min.clamp(-1e307, 1e307);
    max = max.clamp(-1e307, 1e307);
    let least_range = (min.abs() * 1e-10).max(1e-290);
    if max - min < least_range {
        let half = if min == max { least_range.max(1.0) } else { least_range };
        min -= half;
        max += half;
    }
    let range = max - min;
    let (from, to) = widened(min, max, 0.1 * range);
    let (low, high) = round_limits(from, to, bins);
    (low.min(min - 0.01 * range), high.max(max + 0.01 * range))
}

/// Like [`covering_limits`], for integers. Returns the number of bins, each of an integer width,
/// and their limits.
pub(crate) fn covering_integers(bins: usize, mut min: f64, mut max: f64) -> (usize, (f64, f64)) {
    min = min.clamp(-1e18, 1e18);
    max = max.clamp(-1e18, 1e18);
    if min >= max {
        min -= 1.0;
        max += 1.0;
    }
    let range = (max - min).max(1.0);
    let (from, to) = widened(min, max, 5.0 * range / bins as f64);
    let (low, high) = if from < to { round_limits(from, to, bins) } else { (from, to) };
    let mut low = low.min(min - 0.01 * range).floor();
    let mut high = high.max(max + 0.01 * range).ceil().max(low + 1.0);
    let width = ((high - low) / bins as f64).floor().max(1.0);
    let mut count = ((high - low) / width).floor();
    if low + count * width < to {
        count += 1.0;
        high = low + count * width;
    }
    if low > from {
        count += 1.0;
        low = high - count * width;
    }
    (count as usize, (low, high))
}

/// Adds a margin on each side, which does not reach across zero.
fn widened(min: f64, max: f64, margin: f64) -> (f64, f64) {
    let from = if min >= 0.0 { (min - margin).max(0.0) } else { min - margin };
    let to = if max <= 0.0 { (max + margin).min(0.0) } else { max + margin };
    (from, to)
}

/// Returns the outermost multiples of a round step between `from` and `to`.
fn round_limits(from: f64, to: f64, bins: usize) -> (f64, f64) {
    const SLACK: f64 = 1e-4;
    let mut divisions = bins.max(2);
    loop {
        let step = round_step((to - from) / divisions as f64);
        let below = if from < 0.0 { (from / step).ceil() - 1.0 } else { (from / step).floor() };
        let above = (to / step + 1.00001).floor();
        // ROOT takes a finer step where this one would give exactly half the bins.
        if bins > 5 && 2.0 * (above - below) == bins as f64 && divisions < 4 * bins {
            divisions += 1;
            continue;
        }
        let outer_low = step * below;
        let outer_high = step * above;
        let low = if from - outer_low >= SLACK * step { outer_low + step } else { outer_low };
        let high = if outer_high - to >= SLACK * step { outer_high - step } else { outer_high };
        return if low < high { (low, high) } else { (outer_low, outer_high) };
    }
}

/// Rounds `width` up to 1, 2 or 5 times a power of ten.
fn round_step(width: f64) -> f64 {
    let power = 10f64.powf(width.log10().floor());
    let suffices = |factor: &f64| width / power - 1e-10 <= *factor;
    [1.0, 2.0, 5.0].into_iter().find(suffices).unwrap_or(10.0) * power
}
