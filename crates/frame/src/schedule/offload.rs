//! Has a storage server run the spans of a file, and runs here whatever it does not.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use skirret_scan::{Pushdown, Refusal, Table};

use super::cutter::Cutter;
use super::{Done, Pass, Work};
use crate::outline::Outline;
use crate::pushdown::{Answered, RunRequest, Spans, Split};
use crate::ranges::Ranges;
use crate::task::Stretch;
use crate::{ActionKind, Counts, Dataset, Error, Member, Partial, Result};

/// A span has once to twice so many bytes of pages, which a server gets through in well under a second.
const SPAN_BYTES: f64 = (64 << 20) as f64;
/// Rows wait in memory, so a plan that gives some has shorter ones.
const SPAN_BYTES_WITH_ROWS: f64 = (16 << 20) as f64;

pub(super) struct Offload<'a> {
    pub split: &'a Split,
    /// For the split's rest.
    pub rest: Option<Box<Pass<'a>>>,
    /// Until a server refuses, for any other cause than being busy.
    pub is_on: Arc<AtomicBool>,
}

/// Nothing if no server is to be asked.
pub(super) fn split(outline: &Outline, dataset: &Dataset) -> Result<Option<Split>> {
    let (files, insists) = (&dataset.files, dataset.files.fetcher.pushdown == Pushdown::Always);
    let is_on_the_web = |member: &Member| member.path.to_string_lossy().starts_with("http");
    // With a cache, the columns are wanted here.
    let may_pay = files.fetcher.pushdown == Pushdown::WhereItPays
        && files.fetcher.cache().is_none()
        && files.members().iter().any(is_on_the_web);
    // Your own code on the first few entries reads too little to matter.
    if !(insists || may_pay) || (outline.has_calls() && Ranges::new(outline).can_end_early()) {
        return Ok(None);
    }
    let split = if dataset.friends.is_empty() {
        Split::new(outline)?
    } else {
        Err("a server takes no friends")
    };
    match split {
        Err(obstacle) if insists => Err(cannot_push_down(obstacle)),
        split => Ok(split.ok().filter(|split| insists || !split.sends_all_rows)),
    }
}

fn cannot_push_down(cause: impl std::fmt::Display) -> Error {
    Error::Invalid(format!("pushdown is required, but {cause}"))
}

impl Pass<'_> {
    fn insists(&self) -> bool {
        self.dataset.files.fetcher.pushdown == Pushdown::Always
    }

    /// Nothing for a stretch that is read by ranges.
    pub(super) fn spans(
        &self,
        stretch: &Stretch,
        tasks: &Cutter,
    ) -> Result<Option<(Cutter, Arc<Spans>)>> {
        let Some(offload) = self.offload.as_ref().filter(|own| own.is_on.load(Relaxed)) else {
            return Ok(None);
        };
        let (view, table, first_entry) =
            (&stretch.view, &stretch.view.tables[0], stretch.table_starts[0]);
        if table.server().is_none() {
            let cause = format!(
                "{} does not come from `skirret serve`, or from an older one",
                table.file_name()
            );
            return if self.insists() { Err(cannot_push_down(cause)) } else { Ok(None) };
        }
        let is_of_friend = |name: &String| view.find(name).is_some_and(|(idx, _)| idx > 0);
        if self.columns.iter().any(is_of_friend)
            || !self.bindings.outline.plan.tree_aliases.is_empty()
        {
            let cause = "a server takes none of a tree's stored friends or aliases";
            return if self.insists() { Err(cannot_push_down(cause)) } else { Ok(None) };
        }
        let plan = offload.split.remote_plan(table)?;
        let streamed = plan.actions.iter().flat_map(|action| match &action.kind {
            ActionKind::Entries { stored } => &stored[..],
            _ => &[],
        });
        let columns: Vec<_> = self.columns.iter().chain(streamed).cloned().collect();
        let bytes_per_entry = table.page_bytes(&columns)? as f64 / table.num_entries() as f64;
        let bins: usize = plan.actions.iter().map(|action| Partial::num_bins(&action.kind)).sum();
        let in_file = |span: Range<u64>| span.start - first_entry..span.end - first_entry;
        let entries = in_file(stretch.entries.clone());
        if !self.insists()
            && bytes_per_entry * (entries.end - entries.start) as f64 <= 8.0 * bins as f64
        {
            self.dataset.files.expect_entries(view.file_idx, table, &self.columns, entries);
            return Ok(None);
        }
        let has_rows = plan.actions.iter().any(|action| action.kind.has_rows());
        let span_bytes = if has_rows { SPAN_BYTES_WITH_ROWS } else { SPAN_BYTES };
        let cutter = tasks.coarser((span_bytes / bytes_per_entry) as u64);
        let request = RunRequest {
            file_name: view.given_name.clone(),
            table: view.table_name.clone(),
            sample: view.sample.clone(),
            plan: plan.into(),
            entries,
            first_entry,
            counts: Counts::new(),
            batch_entries: Some(self.settings.batch_entries),
            most_bytes: None,
        };
        let spans = Spans::new(
            (Arc::clone(table), request),
            cutter.pieces(stretch.entries.clone()).map(in_file),
            bytes_per_entry,
            Arc::clone(&self.dataset.files.fetcher),
            Arc::clone(&self.cancelled),
        );
        Ok(Some((cutter, spans)))
    }

    pub(super) fn run_span(
        &self,
        (work, spans): (&Work, &Arc<Spans>),
        entries: Range<u64>,
        counts: &mut Counts,
    ) -> Result<Done> {
        let (offload, stretch) = (self.offload.as_ref().expect("it has spans"), &work.stretch);
        let (table, first_entry) = (&stretch.view.tables[0], stretch.table_starts[0]);
        let counted = Some(&*counts).filter(|_| !self.ranges.is_empty());
        let answer =
            offload.is_on.load(Relaxed).then(|| spans.take(entries.start - first_entry, counted));
        let refusal = match answer.unwrap_or(Err(Refusal::NotWorthIt)) {
            Ok(answered) => return self.take_in(offload, (stretch, spans), answered, counts),
            Err(_) if self.is_cancelled() => return Err(Error::Cancelled),
            Err(refusal) => refusal,
        };
        let refused = || cannot_push_down(format_args!("for {} {refusal}", table.file_name()));
        // What has failed there will fail here, with the error that it deserves.
        if self.insists() && !matches!(refusal, Refusal::Failed(_)) {
            return Err(refused());
        }
        let goes_on = self.insists() || matches!(refusal, Refusal::Busy);
        offload.is_on.fetch_and(goes_on, Relaxed);
        if !self.ranges.can_end_early() {
            let end = if goes_on { entries.end } else { stretch.entries.end };
            let ahead = entries.start - first_entry..end - first_entry;
            self.dataset.files.expect_entries(stretch.view.file_idx, table, &self.columns, ahead);
        }
        let done = match self.ranges.is_empty() {
            true => self.run_tasks(stretch, entries, &work.tasks)?,
            false => self.run_task(stretch, entries, counts)?,
        };
        if self.insists() { Err(refused()) } else { Ok(done) }
    }

    fn take_in(
        &self,
        offload: &Offload,
        (stretch, spans): (&Stretch, &Spans),
        answered: Answered,
        counts: &mut Counts,
    ) -> Result<Done> {
        let Answered { num_entries, mut partials, bytes_sent, .. } = answered;
        let totals = &self.dataset.files.fetcher.counts;
        let mut events = &totals.events_run_at_server;
        if let Some(rest) = &offload.rest {
            partials = rest.run_on_survivors(offload.split, stretch, partials)?;
            events = &totals.events_selected_at_server;
        }
        *counts = answered.counts;
        events.fetch_add(num_entries, Relaxed);
        totals
            .saved_bytes
            .fetch_add(spans.stored_bytes(num_entries).saturating_sub(bytes_sent), Relaxed);
        self.note_progress(stretch, num_entries);
        Ok((partials, num_entries))
    }

    /// This is the pass of the split's rest. It gives the partials of the whole plan.
    fn run_on_survivors(
        &self,
        split: &Split,
        of: &Stretch,
        remote: Vec<Partial>,
    ) -> Result<Vec<Partial>> {
        let survivors = split.survivors(remote);
        let (entries, len) = (&survivors.entries, survivors.entries.len() as u64);
        if len == 0 {
            return Ok(split.joined(survivors, self.empty_partials()));
        }
        let table = Table::of_arrays(of.view.file_name(), len, &survivors.columns)?;
        let mut stretch = self.stretch(of.view.file_idx, 0..len, vec![(table.into(), 0)])?;
        stretch.entry_numbers =
            Some(entries.iter().map(|entry| of.table_starts[0] + entry).collect());
        let done = self.run_tasks(&stretch, 0..len, &self.cutter(&stretch)?);
        let (partials, _) = done.map_err(|error| error.renumbered(|row| entries[row as usize]))?;
        Ok(split.joined(survivors, partials))
    }
}
