//! Finds the types that only a branch's data reveals: the classes behind pointers and in a
//! `TClonesArray`.

use std::cell::OnceCell;
use std::collections::BTreeSet;

use crate::bytes::Cursor;
use crate::streamer::{Classes, NEW_CLASS};

/// The first basket of a branch, which is read only if some type needs it.
pub(super) struct FirstBasket<'a> {
    read: &'a dyn Fn() -> Vec<u8>,
    bytes: OnceCell<Vec<u8>>,
    pointed_classes: OnceCell<BTreeSet<String>>,
    /// Where the search for the next `TClonesArray` resumes.
    position: usize,
}

impl<'a> FirstBasket<'a> {
    pub(super) fn new(read: &'a dyn Fn() -> Vec<u8>) -> Self {
        Self { read, bytes: OnceCell::new(), pointed_classes: OnceCell::new(), position: 0 }
    }

    /// Finds the item class of the next `TClonesArray`. Each writes the string `Class;version`.
    pub(super) fn next_clones_class(&mut self, classes: &Classes) -> Option<String> {
        let bytes = self.bytes.get_or_init(self.read);
        let class_at = |start: usize| {
            let text = bytes.get(start + 1..start + 1 + usize::from(bytes[start]))?;
            let (class, version) = str::from_utf8(text).ok()?.split_once(';')?;
            let is_class = version.parse::<i16>().is_ok() && classes.latest(class).is_some();
            is_class.then(|| (start, class.to_owned()))
        };
        let next = (self.position..bytes.len()).find_map(class_at);
        self.position = next.as_ref().map_or(bytes.len(), |(start, _)| start + 1);
        next.map(|(_, class)| class)
    }

    /// Yields the names of the classes that the basket's pointers point to.
    pub(super) fn pointed_classes(&self) -> impl Iterator<Item = &str> {
        const MAX_NAME_LEN: usize = 1024;
        let bytes = self.bytes.get_or_init(self.read);
        let name_at = |start: usize| {
            let rest = bytes[start..].strip_prefix(&NEW_CLASS.to_be_bytes())?;
            let rest = rest.first().is_some_and(u8::is_ascii_alphabetic).then_some(rest)?;
            str::from_utf8(Cursor::new(&rest[..rest.len().min(MAX_NAME_LEN)]).c_string().ok()?).ok()
        };
        let search = || (0..bytes.len()).filter_map(name_at).map(String::from).collect();
        self.pointed_classes.get_or_init(search).iter().map(String::as_str)
    }
}
