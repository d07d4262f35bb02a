//! Collects a table's friends: those given to the frame, those stored in the file, and theirs.

use std::collections::BTreeSet;
use std::path::{self, Path, PathBuf};
use std::sync::Arc;

use skirret_scan::{Source, StoredFriend, Table};

use crate::join::{Indexed, Join, Keying};
use crate::{Error, Files, Member, Result};

/// The limit on a table's friends. Stored ones beyond it are not opened.
const MAX_FRIENDS: usize = 256;

/// A friend that was given to a frame.
pub struct Friend {
    pub alias: String,
    /// The earlier friend whose columns have its keys. None for the main table.
    pub parent_idx: Option<usize>,
    pub pairing: Pairing,
}

/// How a friend's entries are matched.
pub enum Pairing {
    ByPosition(Arc<Files>),
    ByIndex(Arc<Indexed>),
}

/// One file of a friend that is paired by position, and its [shift](skirret_scan::Friend).
pub(crate) struct AlignedFile {
    pub file_idx: usize,
    pub table: Arc<Table>,
    pub shift: u64,
}

/// A friend's table in a [`View`](crate::view::View).
#[derive(Clone)]
pub struct FriendTable {
    pub alias: String,
    /// The friend's table. For a join, that of its first file.
    pub table: Arc<Table>,
    pub is_stored: bool,
    pub is_joined: bool,
}

/// Collects the friends of one table, in the order in which ROOT looks for a column.
pub(crate) struct FriendCollector<'a> {
    files: &'a Files,
    main: Arc<Table>,
    pub tables: Vec<FriendTable>,
    pub sources: Vec<skirret_scan::Friend>,
    /// The alias of the last stored friend that cannot be used, and the cause.
    pub unusable: Option<(String, String)>,
    /// The file and the name of each table on the way to the current one. Friends may be mutual.
    on_the_way: BTreeSet<(PathBuf, String)>,
}

impl<'a> FriendCollector<'a> {
    /// Collects all the friends.
    /// `aligned` has a file for each of the `friends` that is paired by position.
    pub(crate) fn all(
        files: &'a Files,
        file_idx: usize,
        main: &Arc<Table>,
        friends: &[Friend],
        aligned: Vec<AlignedFile>,
    ) -> Result<Self> {
        let mut all = Self {
            files,
            main: Arc::clone(main),
            tables: Vec::new(),
            sources: Vec::new(),
            unusable: None,
            on_the_way: BTreeSet::new(),
        };
        all.add_stored(&files.members()[file_idx], main, 0);
        let mut aligned = aligned.into_iter();
        let mut source_idxs = Vec::new();
        for Friend { alias, parent_idx, pairing } in friends {
            source_idxs.push(all.sources.len());
            match pairing {
                Pairing::ByPosition(files) => {
                    let AlignedFile { file_idx, table, shift } =
                        aligned.next().expect("each positional friend has an aligned file");
                    all.add_by_position(alias, &table, shift, false)?;
                    all.add_stored(&files.members()[file_idx], &table, shift);
                }
                Pairing::ByIndex(indexed) => {
                    let parent = parent_idx.map(|idx| all.sources[source_idxs[idx]].clone());
                    let parent = parent.unwrap_or_else(|| as_source("", Arc::clone(main) as _, 0));
                    all.add_by_index(alias, indexed, parent, false)?;
                }
            }
        }
        Ok(all)
    }

    fn add_by_position(
        &mut self,
        alias: &str,
        table: &Arc<Table>,
        shift: u64,
        is_stored: bool,
    ) -> Result<()> {
        if let Some(shuffled) =
            [table, &self.main].into_iter().find(|table| table.links().is_reshuffled)
        {
            return Err(Error::Invalid(format!(
                "the friend \"{alias}\" in {} cannot be paired by position: ROOT has marked {} as reshuffled, since several threads wrote it",
                table.file_name(),
                shuffled.file_name()
            )));
        }
        self.sources.push(as_source(alias, Arc::clone(table) as _, shift));
        let table = Arc::clone(table);
        self.tables.push(FriendTable { alias: alias.into(), table, is_stored, is_joined: false });
        Ok(())
    }

    fn add_by_index(
        &mut self,
        alias: &str,
        indexed: &Arc<Indexed>,
        parent: skirret_scan::Friend,
        is_stored: bool,
    ) -> Result<()> {
        let join = Join::new(alias, indexed, parent)?;
        let table = Arc::clone(&join.first_table);
        if let Some(stored) = table.links().friends.first() {
            let cause =
                format!("it is saved with the joined friend \"{alias}\"; give it to AddFriend");
            self.unusable = Some((stored.alias.clone(), cause));
        }
        self.sources.push(as_source(alias, Arc::new(join), 0));
        self.tables.push(FriendTable { alias: alias.into(), table, is_stored, is_joined: true });
        Ok(())
    }

    /// Adds the friends that are saved with the table of `member`, and theirs.
    fn add_stored(&mut self, member: &Member, table: &Arc<Table>, shift: u64) {
        if table.links().friends.is_empty() {
            return;
        }
        self.on_the_way.insert(identity(member));
        for friend in &table.links().friends {
            if let Err(cause) = self.add_one_stored(member, table, shift, friend) {
                self.unusable = Some((friend.alias.clone(), cause.to_string()));
            }
        }
        self.on_the_way.remove(&identity(member));
    }

    fn add_one_stored(
        &mut self,
        owner: &Member,
        owners_table: &Arc<Table>,
        shift: u64,
        friend: &StoredFriend,
    ) -> Result<()> {
        let invalid = |cause: &str| Err(Error::Invalid(cause.into()));
        let path = if friend.file.is_empty() { &owner.path } else { Path::new(&friend.file) };
        let member = Member { path: path.into(), table: friend.table.clone(), ..Member::default() };
        // A file must not send our credentials to a server of its choice, nor have us read our disks.
        if self.files.is_open_already() || server_of(path) != server_of(&owner.path) {
            return invalid("it lies elsewhere; give it to AddFriend");
        }
        // A `TChain` is saved by its name alone, which is usually that of the tree itself.
        if friend.file.is_empty() && identity(&member) == identity(owner) {
            return invalid("its files are not saved; give it to AddFriend");
        }
        if self.on_the_way.contains(&identity(&member)) {
            return Ok(());
        }
        if self.tables.len() >= MAX_FRIENDS {
            return invalid(&format!("there are over {MAX_FRIENDS} friends"));
        }
        let table = Arc::new(Table::open(path, &friend.table, &self.files.fetcher)?.0);
        if table.links().index.is_some() {
            let indexed = Indexed::new(Files::of_table(table, member, None), Keying::Stored);
            let parent = as_source("", Arc::clone(owners_table) as _, shift);
            return self.add_by_index(&friend.alias, &indexed, parent, true);
        }
        let num_entries = table.num_entries();
        let expected = owners_table.num_entries();
        if num_entries != expected {
            return invalid(&format!("it has {num_entries} entries, and the tree {expected}"));
        }
        self.add_by_position(&friend.alias, &table, shift, true)?;
        self.add_stored(&member, &table, shift);
        Ok(())
    }
}

fn as_source(alias: &str, source: Arc<dyn Source>, shift: u64) -> skirret_scan::Friend {
    skirret_scan::Friend { alias: alias.into(), source, shift }
}

/// A table's file and its name there, without a `;N` suffix.
fn identity(Member { path, table, .. }: &Member) -> (PathBuf, String) {
    let name = table.trim_start_matches('/').split(';').next().unwrap_or_default();
    (path::absolute(path).unwrap_or_else(|_| path.clone()), name.into())
}

/// Returns a URL's scheme and host. None for a local path.
fn server_of(location: &Path) -> Option<(&str, &str)> {
    let (scheme, rest) = location.to_str()?.split_once("://")?;
    Some((scheme, rest.split('/').next()?))
}
