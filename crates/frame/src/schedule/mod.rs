//! Runs one pass over the files on a pool of threads.
//!
//! The tasks and the order of merging depend on the plan and the data alone, which makes results the
//! same to the bit on any number of threads.

mod cutter;
mod halves;
mod offload;
mod pass;
mod waves;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc;
use std::time::Duration;

use skirret_column::parallel::catching_panic;
use skirret_scan::Table;

use self::offload::{Offload, split};
use self::pass::{Done, Pass, Work};
use crate::code::Linker;
use crate::outline::Outline;
use crate::{Counts, Dataset, Error, Partial, Plan, Result};

const POLL_INTERVAL: Duration = Duration::from_millis(40);
/// What users' code would have on the main thread.
const STACK_BYTES: usize = 8 << 20;

#[derive(Clone, Copy)]
pub struct Settings<'a> {
    pub linker: &'a Linker,
    pub threads: usize,
    /// The `rdfslot_` of the first thread. Without it, all have 0, which fits any client's threads.
    pub first_slot: Option<u32>,
    /// Whether users' own code is called by one thread, in the order of the entries.
    pub keeps_order: bool,
    /// The most entries in a batch.
    pub batch_entries: usize,
}

/// The cores that this process may use, within its affinity mask and its cgroup's quota.
pub fn available_threads() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

#[derive(Clone, Copy, Debug)]
pub struct Progress {
    pub entries: u64,
    /// From 0 to 1. Every file counts the same, since their sizes are not known in advance.
    pub fraction: f64,
}

/// How a run talks to its caller.
pub struct Hooks<'a> {
    /// Called on the thread that started the run, many times a second and at the end. Returning
    /// false cancels the run.
    pub monitor: &'a mut dyn FnMut(Progress) -> bool,
    pub warn: Warn<'a>,
    pub drain: Option<Drain<'a>>,
}

/// Called from any thread with something that the user should know.
type Warn<'a> = &'a (dyn Fn(String) + Sync);

/// Called with the partials of one stretch of entries after another, in the order of the files. It
/// takes out what it wants to stream. It may ask whether to keep going.
pub type Drain<'a> =
    &'a (dyn Fn(&Arc<Table>, &mut [Partial], &(dyn Fn() -> bool + Sync)) -> Result<()> + Sync);

/// The plan's axes must be fixed. `counts` say how far its ranges have come, before and after.
pub fn run_pass(
    plan: &Plan,
    dataset: &Dataset,
    settings: Settings,
    counts: &mut Counts,
    Hooks { monitor, warn, drain }: Hooks,
) -> Result<Vec<Partial>> {
    let outline = Outline::new(plan)?;
    let threads =
        if settings.keeps_order && outline.has_calls() { 1 } else { settings.threads.max(1) };
    let settings = Settings { threads, batch_entries: settings.batch_entries.max(1), ..settings };
    let (split, cancelled) = (split(&outline, dataset)?, Arc::default());
    let pass_of = |outline| Pass::new(outline, dataset, settings, warn, Arc::clone(&cancelled));
    let mut pass = pass_of(outline);
    pass.drain = drain;
    if let Some(split) = &split {
        let rest = split.rest.as_ref().map(Outline::new).transpose()?.map(pass_of).map(Box::new);
        pass.offload = Some(Offload { split, rest, is_on: AtomicBool::new(true).into() });
    }
    // A pool that outlived the run would be broken in a forked process.
    let pool =
        rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_BYTES).build()?;
    let (sender, receiver) = mpsc::channel();
    let outcome = pool.in_place_scope(|scope| {
        let pass = &pass;
        scope.spawn(move |_| {
            let outcome = catching_panic(|| pass.run(counts));
            _ = sender.send(outcome.unwrap_or_else(|message| Err(Error::Panic(message))));
        });
        loop {
            let outcome = receiver.recv_timeout(POLL_INTERVAL).ok();
            let keeps_going = monitor(pass.progress());
            if pass.cancelled.fetch_or(!keeps_going, Relaxed) || !keeps_going {
                dataset.files.fetcher.stop_streams();
            }
            if !keeps_going {
                return Err(Error::Cancelled);
            }
            if let Some(outcome) = outcome {
                return outcome;
            }
        }
    });
    pool.broadcast(|thread| pass.release_pages(thread.index()));
    drop(pass);
    dataset.reset();
    dataset.files.fetcher.take_panic().map_or(outcome, |message| Err(Error::Panic(message)))
}
