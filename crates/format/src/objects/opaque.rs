//! Objects of classes that we do not know, which are carried as their bytes.
//!
//! Pointers in those bytes refer to earlier classes and objects by their positions in the record.
//! So the bytes can go elsewhere only if the file's streamer records show where the pointers are.

use std::collections::HashMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::bytes::Put;
use crate::record::{Label, Record, StoredRecord, holds_branches};
use crate::streamer::{
    Catalogue, Classes, Names, ObjectWriter, Relocation, RelocationKind, Unread, find_relocations,
};
use crate::{Error, ErrorKind, Result};

/// The bytes of an object that is not parsed, with the streamer records that describe them.
#[derive(Serialize, Deserialize)]
pub struct Opaque {
    pub class: String,
    /// All the classes that it derives from, as far as its file says.
    pub bases: Vec<String>,
    bytes: Vec<u8>,
    /// What must change when the bytes move. None if that is not known, so that they cannot move.
    relocations: Option<Vec<Relocation>>,
    /// The length of its key, if it was a record of its own.
    key_len: Option<usize>,
    pub(super) catalogue: Arc<Catalogue>,
}

impl Opaque {
    /// Copies an object out of its record. Also returns any name and title that it has.
    pub(super) fn read(record: &Record, unread: &Unread, origin: &Origin) -> Result<(Self, Names)> {
        let Unread { class, ref bytes, .. } = *unread;
        let (relocations, names) = find_relocations(record, unread, origin.classes).unzip();
        let opaque = Self {
            class: class.into(),
            bases: origin.classes.bases_of(class).into_iter().map(String::from).collect(),
            key_len: (bytes.start == 0).then_some(record.key_len),
            bytes: record.bytes()[bytes.clone()].to_vec(),
            relocations,
            catalogue: (origin.catalogue)()?,
        };
        Ok((opaque, names.unwrap_or_default()))
    }

    /// Fails unless the bytes can be written at any position of any record.
    pub(super) fn require_movable(&self) -> Result<()> {
        self.require_no_tree()?;
        match self.relocations {
            Some(_) => Ok(()),
            None => {
                Err(self.misfit("writes itself, so it can be copied only as an object of its own"))
            }
        }
    }

    /// Returns the title for its key. Bytes that cannot move need a key as long as their old one,
    /// so the title is then cut or padded.
    pub(super) fn title_of_key(&self, name: &str, title: &str, is_large: bool) -> Result<String> {
        const MAX_SHORT_LEN: usize = 254;
        let (None, Some(key_len)) = (&self.relocations, self.key_len) else {
            return self.require_movable().map(|()| title.into());
        };
        self.require_no_tree()?;
        let len_with = |title: &str| {
            StoredRecord::labelled(Label { class: &self.class, name, title }, is_large, 0)
                .map(|record| record.key.len())
        };
        if len_with(title)? == key_len {
            return Ok(title.into());
        }
        let room = key_len.checked_sub(len_with("")?).filter(|&room| room <= MAX_SHORT_LEN);
        let room = room.ok_or_else(|| {
            self.misfit("writes itself, so its copy cannot have a much longer name")
        })?;
        let kept =
            (0..=room.min(title.len())).rev().find_map(|len| title.get(..len)).unwrap_or_default();
        Ok(kept.to_owned() + &" ".repeat(room - kept.len()))
    }

    fn require_no_tree(&self) -> Result<()> {
        match holds_branches(&self.bytes) {
            true => Err(self.misfit("has a tree inside, whose baskets a copy would lack")),
            false => Ok(()),
        }
    }

    fn misfit(&self, problem: &str) -> Error {
        Error::new(ErrorKind::InvalidInput, format_args!("a {} {problem}", self.class))
    }

    /// Writes the bytes, with each tag and byte count adjusted to their new position.
    pub(super) fn write(&self, out: &mut ObjectWriter) {
        let last =
            Relocation { at: self.bytes.len(), kind: RelocationKind::Earlier { target: None } };
        let itself = out.latest;
        let mut copied = 0;
        // For each count that is yet to be filled in: where its old bytes end, and where it is.
        let mut open: Vec<(usize, usize)> = Vec::new();
        let mut references = HashMap::new();
        for Relocation { at, kind } in self.relocations.iter().flatten().chain([&last]) {
            while let Some((end, count_at)) = open.pop_if(|(end, _)| *end <= *at) {
                out.extend(self.bytes.get(copied..end).unwrap_or_default());
                copied = copied.max(end);
                out.end_count(count_at);
            }
            out.extend(self.bytes.get(copied..*at).unwrap_or_default());
            copied = at + 4;
            match kind {
                _ if *at == last.at => {}
                RelocationKind::Count { end } => open.push((*end, out.start_count())),
                RelocationKind::New { class, members_at, end } => {
                    references.insert(*at, out.next_reference());
                    open.push((*end, out.start_count()));
                    out.class_tag(class);
                    copied = *members_at;
                }
                RelocationKind::Itself => out.earlier(itself),
                RelocationKind::Earlier { target } => {
                    match target.and_then(|at| references.get(&at)) {
                        Some(&reference) => out.earlier(reference),
                        None => out.be(0u32),
                    }
                }
            }
        }
    }
}
/// What the file of a record says about its classes. The catalogue is read only if an object is
/// opaque.
pub(crate) struct Origin<'a> {
    pub classes: &'a Classes,
    pub catalogue: &'a dyn Fn() -> Result<Arc<Catalogue>>,
}
