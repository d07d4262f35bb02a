//! What a frame reads: a chain of files, and the chains of its friends.

use std::sync::Arc;

use serde::Deserialize;
use skirret_column::Type;
use skirret_expr::{is_constant_name, type_in_expressions};
use skirret_scan::{Friends, Source, Table};

use crate::bind::Bindings;
use crate::code::Linker;
use crate::friends::{AlignedFile, FriendCollector};
use crate::physical::PhysicalPlan;
use crate::view::View;
use crate::{Error, Files, Friend, Opened, Pairing, Plan, Result};

/// Which bad files are skipped, rather than ending the run with an error.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Skips {
    Nothing,
    /// Only files with a permanent error. The caller retries after a transient one.
    PermanentlyBad,
    Bad,
}

/// A main chain of files, its friends, and the policy for bad files.
pub struct Dataset {
    pub files: Arc<Files>,
    pub(crate) friends: Vec<Friend>,
    skips: Skips,
}

impl Dataset {
    /// Fails if bad files are to be skipped in a data set that has friends.
    pub fn new(files: Arc<Files>, friends: Vec<Friend>, skips: Skips) -> Result<Arc<Self>> {
        if skips != Skips::Nothing && !friends.is_empty() {
            let problem = "bad files cannot be skipped in a data set with friends, whose entries would be out of step";
            return Err(Error::Invalid(problem.into()));
        }
        Ok(Arc::new(Self { files, friends, skips }))
    }

    /// The main chain and then the friends that are paired by position, each with its alias.
    pub(crate) fn chains(&self) -> impl Iterator<Item = (&str, &Arc<Files>)> {
        let friends = self.friends.iter().filter_map(|friend| match &friend.pairing {
            Pairing::ByPosition(files) => Some((&*friend.alias, files)),
            Pairing::ByIndex(_) => None,
        });
        [("", &self.files)].into_iter().chain(friends)
    }

    /// Whether some friend is paired by position, so that entries must be numbered.
    pub(crate) fn has_several_chains(&self) -> bool {
        self.chains().nth(1).is_some()
    }

    /// Builds the view of a table and its friends. `aligned` has one file of each friend in
    /// [`Self::chains`].
    pub(crate) fn view(
        &self,
        file_idx: usize,
        main: Arc<Table>,
        aligned: Vec<AlignedFile>,
    ) -> Result<View> {
        let member = &self.files.members()[file_idx];
        let friends = FriendCollector::all(&self.files, file_idx, &main, &self.friends, aligned)?;
        Ok(View {
            file_idx,
            source: Friends::new(main.clone(), friends.sources).into(),
            given_name: member.given_name.clone().unwrap_or_else(|| main.file_name().into()),
            main,
            friends: friends.tables,
            unusable_friend: friends.unusable,
            table_name: member.table.clone(),
            sample: member.sample.clone(),
        })
    }

    /// Returns the view of the first file, or of the first good one if bad files are skipped.
    pub(crate) fn first_view(&self) -> Result<View> {
        let (idx, main) = self.first_good_table()?;
        let first_of = |(_, files): (_, &Arc<Files>)| {
            Ok(AlignedFile { file_idx: 0, table: files.peek(0)?, shift: 0 })
        };
        let friends = self.chains().skip(1).map(first_of);
        let view = self.view(idx, main, friends.collect::<Result<_>>()?)?;
        // A graph keeps this for its whole life, and a script may have thousands of graphs.
        view.tables().for_each(|table| table.release_descriptor());
        Ok(view)
    }

    /// Counts a file's entries for a cluster's coordinator. With `checks`, it also verifies that
    /// the plan binds to the file and that its pages are sound. The inner error is why the file is
    /// skipped.
    pub fn inspect(
        &self,
        file_idx: usize,
        checks: Option<(&Plan, &Linker)>,
    ) -> Result<std::result::Result<Opened, String>> {
        let inspect = || {
            let (table, _) = self.files.open(file_idx)?;
            let mut opened = Opened { num_entries: table.num_entries(), ..Opened::default() };
            if let Some((plan, linker)) = checks.filter(|_| opened.num_entries > 0) {
                let bindings = Bindings::new(PhysicalPlan::new(plan.clone())?);
                let columns = bindings.physical.columns();
                let view = self.view(file_idx, table, Vec::new())?;
                bindings.for_view(&view, linker)?;
                view.tables().try_for_each(|table| table.verify(&columns, &|| true))?;
                // A missing column is a fault only if some entry turns out to need it.
                opened.is_checked =
                    columns.iter().all(|name| view.has(name) || is_constant_name(name));
            }
            Ok(opened)
        };
        match inspect() {
            Err(error) if self.may_skip_for(&error) => Ok(Err(error.to_string())),
            outcome => outcome.map(Ok),
        }
    }

    fn first_good_table(&self) -> Result<(usize, Arc<Table>)> {
        let mut first_error = None;
        for idx in 0..self.files.members().len() {
            match self.files.peek(idx) {
                Ok(table) => return Ok((idx, table)),
                Err(error) if self.may_skip_for(&error) => _ = first_error.get_or_insert(error),
                Err(error) => return Err(error),
            }
        }
        Err(first_error.expect("a chain is never empty"))
    }

    /// Looks in the later files for the type of a column that the first lacks. Files that fail to
    /// open are passed over: their errors show when they are read.
    pub(crate) fn type_in_any_file(&self, name: &str) -> Result<Option<Type>> {
        for (alias, files) in self.chains() {
            let unqualified = name.strip_prefix(alias).and_then(|rest| rest.strip_prefix('.'));
            let name = unqualified.unwrap_or(name);
            let mut tables =
                (1..files.members().len()).filter_map(|idx| Some(files.open(idx).ok()?.0));
            if let Some(table) = tables.find(|table| table.has(name)) {
                return Ok(Some(type_in_expressions(&table.computable_layout(name)?)));
            }
        }
        Ok(None)
    }

    pub(crate) fn skips_bad_files(&self) -> bool {
        self.skips != Skips::Nothing
    }

    /// Whether a file is skipped for this error: skipping must be on, and the file at fault.
    pub(crate) fn may_skip_for(&self, error: &Error) -> bool {
        let is_its_fault = match error {
            Error::Scan(cause) if cause.is_fault_of_process() => false,
            Error::Scan(cause) => self.skips == Skips::Bad || !cause.is_transient(),
            Error::Fault { fault, .. } => fault.is_missing_column(),
            other => matches!(other, Error::Schema { .. }),
        };
        is_its_fault && self.skips_bad_files()
    }

    /// Drops the open files and the indices after a pass, so that the next sees any changes.
    pub(crate) fn reset(&self) {
        self.chains().for_each(|(_, files)| files.reset());
        self.reset_indices();
    }

    /// Drops the indices of joined friends, except in a partition: a cluster's tasks share them.
    pub(crate) fn reset_indices(&self) {
        for friend in self.friends.iter().filter(|_| self.files.partition.is_none()) {
            if let Pairing::ByIndex(indexed) = &friend.pairing {
                indexed.reset();
            }
        }
    }
}
