//! When a table may be read beside another, entry by entry.

use std::path::Path;

use skirret_scan::Table;

use crate::{Error, Result};

/// Refuses a friend whose entries are not known to be in the order of the main table's.
pub(crate) fn check_pairing(main: &Table, alias: &str, friend: &Table) -> Result<()> {
    let problem = if friend.links().has_index {
        "has an index, and matching entries by an index is not supported".into()
    } else if let Some(table) = [friend, main].into_iter().find(|table| table.links().is_reshuffled)
    {
        format!(
            "cannot be paired by position: ROOT has marked {} as reshuffled, since several threads wrote it",
            table.file_name()
        )
    } else {
        return Ok(());
    };
    Err(Error::Invalid(format!("the friend \"{alias}\" in {} {problem}", friend.file_name())))
}

/// A URL's scheme and host. Nothing for a path.
pub(crate) fn server_of(location: &Path) -> Option<(&str, &str)> {
    let (scheme, rest) = location.to_str()?.split_once("://")?;
    Some((scheme, rest.split('/').next()?))
}
