//! Finds the objects of a file whose writer was killed, by walking from record to record.

use std::collections::HashMap;

use super::directory::{Directory, Entry, latest_cycles};
use crate::bytes::Cursor;
use crate::record::{Extent, Key};
use crate::{Error, ErrorKind, Fetch, Result};

/// How much of a record to read at first. Nearly every key is shorter.
const FIRST_READ: u64 = 512;

/// The objects and the streamer records that a scan has found.
pub(crate) struct Recovered {
    pub entries: Vec<Entry>,
    pub streamers: Option<Extent>,
}

/// Walks the records from `first_record` on, until one is invalid. Fails if it finds no object.
pub(crate) fn scan(fetch: &dyn Fetch, first_record: u64) -> Result<Recovered> {
    let mut entries = Vec::new();
    let mut streamers = None;
    let mut prefixes = HashMap::from([(first_record, String::new())]);
    let mut next = first_record;
    while let Some((len, head)) = record_at(fetch, next)? {
        let offset = next;
        next += u64::from(len.unsigned_abs());
        // A negative length marks a gap, where a record was deleted.
        if len < 0 {
            continue;
        }
        let Some(key) =
            Key::parse(&mut Cursor::new(&head)).ok().filter(|key| key.extent.offset == offset)
        else {
            break;
        };
        match (&*key.class, &*key.name, prefixes.get(&key.directory)) {
            ("TList", "StreamerInfo", _) => streamers = Some(key.extent),
            ("TBasket" | "RBlob" | "TFile" | "", ..) | (.., None) => {}
            (.., Some(prefix)) => {
                let entry = Entry::new(prefix, key);
                if entry.is_directory() {
                    // A directory's list of keys has the same class and name as the directory.
                    if !Directory::read(fetch, entry.subdirectory_offset())
                        .is_ok_and(|directory| directory.offset == offset)
                    {
                        continue;
                    }
                    prefixes.insert(offset, format!("{}/", entry.path));
                }
                entries.push(entry);
            }
        }
    }
    if entries.is_empty() {
        return Err(Error::new(
            ErrorKind::Truncated,
            "it was not closed by its writer, and no object was saved in it",
        ));
    }
    Ok(Recovered { entries: latest_cycles(entries), streamers })
}

/// Reads the signed length of the record at `offset`, and at least its key. None if the records end
/// there.
fn record_at(fetch: &dyn Fetch, offset: u64) -> Result<Option<(i32, Vec<u8>)>> {
    const KEY_LEN_AT: usize = 14;
    let room = fetch.size().saturating_sub(offset);
    let Ok(head) = fetch.read(offset, room.min(FIRST_READ)) else { return Ok(None) };
    let mut cursor = Cursor::new(&head);
    let Some(len) =
        cursor.be::<i32>().ok().filter(|len| (1..=room).contains(&len.unsigned_abs().into()))
    else {
        return Ok(None);
    };
    let key_len = cursor.seek(KEY_LEN_AT).and_then(|()| cursor.be::<u16>()).map_or(0, u64::from);
    let head =
        if len > 0 && key_len > FIRST_READ { fetch.read(offset, key_len.min(room))? } else { head };
    Ok(Some((len, head.to_vec())))
}
