//! Measures the size and the speed of a table's columns under each codec and layout, within a time
//! budget.

mod sample;
mod settings;
mod trial;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use serde::Serialize;
use skirret_column::parallel;
use skirret_scan::{Result, Table};

use crate::sample::{Candidate, Sample};
pub use crate::settings::Setting;
pub use crate::trial::Measured;

/// This many of the largest columns go first. The others follow in random order, weighted by size.
const NUM_HEAVIEST: usize = 5;
/// About how many bytes of samples one thread takes through every setting in a second.
const BYTES_PER_SECOND: f64 = 200e3;
/// The least and the most bytes of a sample. A shorter one would compress worse than real pages do,
/// and a longer one no better.
const SAMPLE_BYTES: (usize, usize) = (192 << 10, 1 << 20);

/// The measurements of a table's columns under every setting. Reaches Python as JSON.
#[derive(Serialize)]
pub struct Measurements {
    pub settings: Vec<Setting>,
    /// The readable columns, largest first.
    pub columns: Vec<Column>,
}

/// The measurements of one column.
#[derive(Serialize)]
pub struct Column {
    pub name: String,
    /// Its compressed size in its file.
    pub stored_bytes: u64,
    /// Whether it was certain to be sampled, and so says nothing about the columns that were not.
    pub is_among_heaviest: bool,
    /// None if time ran out, or no sample could be read.
    pub estimate: Option<Estimate>,
}

/// Figures for a whole column, extrapolated from a sample of its entries.
#[derive(Serialize)]
pub struct Estimate {
    /// Its size as arrays in memory.
    pub array_bytes: f64,
    /// The result of each setting. None where the setting cannot hold the column.
    pub measured: Vec<Option<Measured>>,
}

/// Measures samples of the table's columns for about `time`, or until one is done. Every thread
/// polls `keep_going`.
pub fn measure(
    table: &Arc<Table>,
    time: Duration,
    threads: usize,
    keep_going: &(dyn Fn() -> bool + Sync),
) -> Result<Measurements> {
    let started = Instant::now();
    let settings = settings::all();
    let candidates = if table.num_entries() == 0 { Vec::new() } else { sample::candidates(table)? };
    let budget = time.as_secs_f64() * threads as f64 * BYTES_PER_SECOND;
    let sample_bytes =
        (budget as usize / candidates.len().max(1)).clamp(SAMPLE_BYTES.0, SAMPLE_BYTES.1);
    let has_any = AtomicBool::new(false);
    let has_time = || keep_going() && (started.elapsed() < time || !has_any.load(Relaxed));
    let estimate = |rank: usize| {
        let sample = has_time()
            .then(|| Sample::read(table, &candidates[rank], quasi_random(rank), sample_bytes));
        let Some(sample) = sample.transpose()?.flatten() else { return Ok((rank, None)) };
        let trials =
            settings.iter().map(|setting| has_time().then(|| trial::run(setting, &sample)));
        let measured = trials.collect::<Option<Result<Vec<_>>>>().transpose()?;
        has_any.fetch_or(measured.is_some(), Relaxed);
        let array_bytes = sample.scale * sample.array_bytes();
        Ok((rank, measured.map(|measured| Estimate { array_bytes, measured })))
    };
    let estimates: Vec<Result<_>> = parallel::map(threads, order(&candidates), estimate);
    let mut estimates: Vec<_> = estimates.into_iter().collect::<Result<_>>()?;
    estimates.sort_by_key(|(rank, _)| *rank);
    let column = |(candidate, (rank, estimate)): (Candidate, _)| Column {
        name: table.columns()[candidate.column_idx].name.clone(),
        stored_bytes: candidate.stored_bytes,
        is_among_heaviest: rank < NUM_HEAVIEST,
        estimate,
    };
    Ok(Measurements {
        settings,
        columns: candidates.into_iter().zip(estimates).map(column).collect(),
    })
}

/// Orders the candidates for sampling. Sorting by exponential waits draws them in proportion to
/// their sizes.
fn order(candidates: &[Candidate]) -> Vec<usize> {
    let wait = |rank: usize| -quasi_random(rank).ln() / candidates[rank].stored_bytes as f64;
    let mut ranks: Vec<_> = (0..candidates.len()).collect();
    ranks[NUM_HEAVIEST.min(candidates.len())..].sort_by(|&a, &b| wait(a).total_cmp(&wait(b)));
    ranks
}

/// A low-discrepancy sequence between 0 and 1, the same in every run.
fn quasi_random(idx: usize) -> f64 {
    const GOLDEN_RATIO: f64 = 0.618_033_988_749_895;
    ((idx + 1) as f64 * GOLDEN_RATIO).fract()
}
