//! What a frame reads: a chain of files, and the chains of its friends.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde::Deserialize;
use skirret_column::Type;
use skirret_expr::type_in_expressions;
use skirret_scan::Table;

use crate::friends::check_pairing;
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
    friend_names: Vec<String>,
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
        Ok(Arc::new(Self { files, friends, friend_names: names, skips, skipped: Mutex::default() }))
    }

    /// `tables` are that of a file, and then those of the friends. The friends that are stored with
    /// the first are added.
    pub(crate) fn view(&self, file_idx: usize, tables: Vec<Arc<Table>>) -> Result<View> {
        let member = &self.files.members()[file_idx];
        let main = Arc::clone(&tables[0]);
        for (alias, friend) in self.friend_names.iter().zip(&tables[1..]) {
            check_pairing(&main, alias, friend)?;
        }
        let mut view = View {
            file_idx,
            tables,
            friend_names: self.friend_names.clone(),
            num_given_friends: self.friend_names.len(),
            unusable_friend: None,
            given_name: member.given_name.clone().unwrap_or_else(|| main.file_name().into()),
            table_name: member.table.clone(),
            sample: member.sample.clone(),
        };
        for friend in &main.links().friends {
            match self.files.stored_friend(file_idx, &main, friend) {
                Ok(table) => {
                    view.tables.push(table);
                    view.friend_names.push(friend.alias.clone());
                }
                Err(cause) => {
                    view.unusable_friend = Some((friend.alias.clone(), cause.to_string()))
                }
            }
        }
        Ok(view)
    }

    pub(crate) fn friend_name(&self, idx: usize) -> &str {
        &self.friend_names[idx]
    }

    /// That of the first file, or the first good one if bad ones are skipped.
    pub(crate) fn first_view(&self) -> Result<View> {
        let (idx, main) = self.first_good_table()?;
        let friends = self.friends.iter().map(|friend| friend.peek(0));
        let view = self.view(idx, [Ok(main)].into_iter().chain(friends).collect::<Result<_>>()?)?;
        // A graph keeps this for its whole life, and a script may have thousands of graphs.
        view.tables.iter().for_each(|table| table.release_descriptor());
        Ok(view)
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
                return Ok(type_in_expressions(table.computable_layout(name)?));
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
            Error::Scan(cause) if cause.is_fault_of_process() => false,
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
