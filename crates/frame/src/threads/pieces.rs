//! Finds the piece of each task, in a pass whose cache remembers results and skims.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, OnceLock};

use skirret_scan::Fingerprint;

use super::opening::{BoundSource, OpenFile};
use super::pass::Pass;
use crate::coordinator::Assignment;
use crate::reuse::{Piece, Reuse, Surroundings, Work};
use crate::view::ENTRY_COLUMN;
use crate::{Action, Result, lock};

/// When a file is opened, so many of its pieces are recalled, unless they take so many bytes.
const MOST_RECALLED_AHEAD: usize = 32;
const MOST_BYTES_AHEAD: usize = 8 << 20;

/// What the pieces of a pass share.
pub(super) struct Remembering {
    /// One for each analysis.
    analyses: Vec<Reuse>,
    /// See [`Demand`](crate::files::Demand).
    pub recent_columns: Arc<Mutex<Arc<[String]>>>,
}

impl Remembering {
    /// A Range ends in the middle of a piece, a watch is to see each entry, and a server that is
    /// required runs everything.
    pub(super) fn new(pass: &Pass) -> Option<Self> {
        pass.dataset.files.fetcher.cache()?;
        if !pass.ranges.is_empty() || pass.watch().is_some() || pass.offload.is_some() {
            return None;
        }
        let analyses =
            pass.analyses.iter().map(|it| Reuse::new(&it.bindings.outline, it.sink.is_some()));
        Some(Self { analyses: analyses.collect(), recent_columns: Arc::default() })
    }
}

/// The pieces of one file that have tasks to come.
#[derive(Default)]
pub(super) struct Pieces {
    /// By their first entries, each with the number of entries that tasks have taken.
    open: Mutex<BTreeMap<u64, (Slot, u64)>>,
    /// The columns that are being fetched ahead.
    expected: Mutex<HashSet<String>>,
}

/// Whoever comes first recalls the piece. It stays None if it cannot be remembered.
type Slot = Arc<OnceLock<Option<Arc<Piece>>>>;
type PieceAndWork = (Arc<Piece>, Arc<[Option<Work>]>);

impl Pieces {
    /// The slot of a `piece`, for a task that takes `num_entries` of it.
    fn slot(&self, piece: &Range<u64>, num_entries: u64) -> Slot {
        let mut open = lock(&self.open);
        let (slot, num_taken) = open.entry(piece.start).or_default();
        let slot = Arc::clone(slot);
        *num_taken += num_entries;
        if *num_taken == piece.end - piece.start {
            open.remove(&piece.start);
        }
        slot
    }
}

impl Pass<'_> {
    /// Recalls the first pieces of a file that has just been opened, and gives those that need no run.
    pub(super) fn recall_ahead(&self, file: &OpenFile, source: &BoundSource) -> Vec<Range<u64>> {
        let mut remembered = Vec::new();
        // The numbers of the entries are known only to the tasks.
        let needs_numbers = self.columns.iter().any(|name| name == ENTRY_COLUMN);
        let mut next = file.cutter().entries.start;
        let mut num_bytes = 0;
        for _ in 0..if needs_numbers { 0 } else { MOST_RECALLED_AHEAD } {
            if next == file.cutter().entries.end || num_bytes > MOST_BYTES_AHEAD {
                break;
            }
            let entries = file.cutter().piece_of(next);
            let slot = file.pieces.slot(&entries, 0);
            let Some(piece) = slot.get_or_init(|| self.recall(file, source, &entries, 0)) else {
                break;
            };
            next = entries.end;
            num_bytes += piece.num_bytes;
            remembered.extend(piece.is_remembered().then_some(entries));
        }
        remembered
    }

    /// A task's piece, and what is left to run of it. None unless it can be remembered.
    pub(super) fn piece_of_task(
        &self,
        file: &OpenFile,
        task: &Assignment,
    ) -> Result<Option<PieceAndWork>> {
        if self.remembering.is_none() {
            return Ok(None);
        }
        let own = task.entries();
        let entries = file.cutter().piece_of(own.start);
        let (source, covered) = self.source_at(file, own.start, task)?;
        let slot = file.pieces.slot(&entries, own.end - own.start);
        // The fingerprints are those of one file of each friend.
        let has_one_source = covered.start <= entries.start && entries.end <= covered.end;
        let recall = || self.recall(file, &source, &entries, task.partition.first_entry);
        let Some(piece) = slot.get_or_init(|| has_one_source.then(recall).flatten()) else {
            self.expect_columns(file, &source, &self.columns, own.start);
            return Ok(None);
        };
        let work = self.around(file, &source, entries.start, |around| piece.work(around));
        Ok(Some((Arc::clone(piece), work.expect("the pass remembers")?)))
    }

    fn recall(
        &self,
        file: &OpenFile,
        source: &BoundSource,
        entries: &Range<u64>,
        first_entry: u64,
    ) -> Option<Arc<Piece>> {
        let mut by_size = HashMap::new();
        let mut grouping = |action: &Action| {
            let least = self.entries_per_partial(action, file.cutter());
            let of_halves =
                || Fingerprint::of((self.streams(), file.cutter().count_halves(entries, least)));
            *by_size.entry(least).or_insert_with(of_halves)
        };
        let recall = |around: &Surroundings| {
            Piece::recall(entries.clone(), first_entry, &mut grouping, around)
        };
        self.around(file, source, entries.start, recall)?.map(Arc::new)
    }

    /// Gives `work` what the piece that starts at an entry needs. None unless the pass remembers.
    fn around<T>(
        &self,
        file: &OpenFile,
        source: &BoundSource,
        start: u64,
        work: impl FnOnce(&Surroundings) -> T,
    ) -> Option<T> {
        let analyses =
            self.remembering.as_ref()?.analyses.iter().zip(&self.analyses).zip(&source.programs);
        Some(work(&Surroundings {
            view: &source.view,
            analyses: analyses
                .map(|((reuse, analysis), bound)| (reuse, analysis.linker, bound))
                .collect(),
            fetcher: &self.dataset.files.fetcher,
            num_threads: self.settings.threads,
            keep_going: &|| !self.cancelled.load(Relaxed),
            expect: &|columns| self.expect_columns(file, source, columns, start),
        }))
    }

    /// Starts to fetch some columns from an entry on. All those of a file that is new to the cache
    /// are on their way already.
    fn expect_columns(
        &self,
        file: &OpenFile,
        source: &BoundSource,
        columns: &[String],
        start: u64,
    ) {
        let Some(remembering) = &self.remembering else { return };
        *lock(&remembering.recent_columns) = columns.into();
        let mut expected = lock(&file.pieces.expected);
        let new: Vec<_> =
            columns.iter().filter(|&name| expected.insert(name.clone())).cloned().collect();
        drop(expected);
        if !new.is_empty() && file.table.was_cached() {
            let entries = start..file.cutter().entries.end;
            self.dataset.files.expect_entries(source.view.file_idx, &file.table, &new, entries);
        }
    }
}
