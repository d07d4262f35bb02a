//! What a frame reads: a chain of files, and the chains of its friends.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde::Deserialize;
use skirret_expr::Type;
use skirret_scan::Table;

use crate::view::View;
use crate::{Error, Files, Result};

/// Which files are left out, rather than being an error.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Skips {
    Nothing,
    /// Not those that may be readable in a while, since the caller will try again.
    BadForGood,
    Bad,
}

pub struct Dataset {
    pub files: Arc<Files>,
    pub(crate) friends: Vec<Arc<Files>>,
    friend_names: Arc<[String]>,
    skips: Skips,
    /// What is wrong with each file that is left out, by its index.
    skipped: Mutex<BTreeMap<usize, String>>,
}

impl Dataset {
    pub fn new(
        files: Arc<Files>,
        friends: Vec<(String, Arc<Files>)>,
        skips: Skips,
    ) -> Result<Arc<Self>> {
        if skips != Skips::Nothing && !friends.is_empty() {
            let problem = "bad files cannot be skipped in a data set with friends, whose entries would be out of step";
            return Err(Error::Invalid(problem.into()));
        }
        let (names, friends): (Vec<_>, _) = friends.into_iter().unzip();
        Ok(Arc::new(Self {
            files,
            friends,
            friend_names: names.into(),
            skips,
            skipped: Mutex::default(),
        }))
    }

    /// `tables` are that of a file, and then those of the friends.
    pub(crate) fn view(&self, file_idx: usize, tables: Vec<Arc<Table>>) -> View {
        let member = &self.files.members()[file_idx];
        let (table_name, sample) = (member.table.clone(), member.sample.clone());
        View { file_idx, tables, friend_names: Arc::clone(&self.friend_names), table_name, sample }
    }

    pub(crate) fn friend_name(&self, idx: usize) -> &str {
        &self.friend_names[idx]
    }

    /// That of the first file, or the first good one if bad ones are skipped.
    pub(crate) fn first_view(&self) -> Result<View> {
        let tried = if self.skips != Skips::Nothing { self.files.members().len() } else { 1 };
        let mut outcomes = (0..tried).map(|idx| Ok((idx, self.files.peek(idx)?)));
        let first = outcomes.next().expect("a chain is never empty");
        let (idx, main) =
            first.or_else(|error: Error| outcomes.find(Result::is_ok).unwrap_or(Err(error)))?;
        let friends = self.friends.iter().map(|friend| friend.peek(0));
        Ok(self.view(idx, [Ok(main)].into_iter().chain(friends).collect::<Result<_>>()?))
    }

    /// For a column that the first file lacks. Any trouble with a file shows when it is read.
    pub(crate) fn type_in_any_file(&self, name: &str) -> Result<Option<Type>> {
        let friends = self.friends.iter().zip(&*self.friend_names).map(|(files, friend)| {
            (
                files,
                name.strip_prefix(friend).and_then(|rest| rest.strip_prefix('.')).unwrap_or(name),
            )
        });
        for (files, name) in [(&self.files, name)].into_iter().chain(friends) {
            let mut tables =
                (1..files.members().len()).filter_map(|idx| Some(files.open(idx).ok()?.0));
            if let Some(table) = tables.find(|table| table.column(name).is_some()) {
                return Ok(Type::of_layout(table.computable_layout(name)?));
            }
        }
        Ok(None)
    }

    /// They stay left out until the caller clears this.
    pub fn skipped(&self) -> MutexGuard<'_, BTreeMap<usize, String>> {
        self.skipped.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Leaves a file out if that is wanted and the error is its fault, and else hands the error back.
    pub(crate) fn skip(&self, file_idx: usize, error: Error) -> Result<()> {
        if !self.may_skip_for(&error) {
            return Err(error);
        }
        self.skipped().entry(file_idx).or_insert(error.to_string());
        Ok(())
    }

    pub(crate) fn may_skip_for(&self, error: &Error) -> bool {
        let is_its_fault = match error {
            Error::Scan(cause) => self.skips == Skips::Bad || !cause.may_pass(),
            Error::Fault { fault, .. } => fault.is_missing_column(),
            other => matches!(other, Error::Schema { .. }),
        };
        is_its_fault && self.skips != Skips::Nothing
    }

    /// After a pass, so that the next sees each file as it is by then.
    pub(crate) fn reset(&self) {
        self.friends.iter().chain([&self.files]).for_each(|files| files.reset());
    }
}
