//! The settings for writing and copying pages.

use skirret_codec::Compression;

use crate::record::StoredRecord;

/// How pages are recompressed while they are copied.
#[derive(Clone, Copy)]
pub struct Recoding {
    /// None leaves each page as it is.
    pub compression: Option<Compression>,
    pub threads: usize,
}

impl Recoding {
    /// Returns the compression to apply to `record`, whose writer was set to `setting`. None if it
    /// can stay as it is.
    pub fn for_record(self, record: &StoredRecord, setting: u32) -> Option<Compression> {
        let is_met =
            |target| Compression::from_setting(setting) == target && record.agrees_with(target);
        self.compression.filter(|&target| !is_met(target))
    }
}

/// How a table is divided into pages and clusters, and compressed.
#[derive(Clone, Debug)]
pub struct Storage {
    pub compression: Compression,
    pub threads: usize,
    /// The largest size of a TTree's basket. With None, baskets end only with their cluster.
    pub basket_bytes: Option<usize>,
    /// The number of entries in a TTree's cluster. With None, clusters end by their size.
    pub cluster_entries: Option<usize>,
    /// The most that a cluster holds before compression. None takes the format's default.
    pub cluster_bytes: Option<usize>,
    /// The target size of an RNTuple's cluster after compression.
    pub stored_cluster_bytes: usize,
    /// The largest size of an RNTuple's page before compression.
    pub page_bytes: usize,
    pub has_page_checksums: bool,
    /// Whether equal pages of a cluster are stored once.
    pub shares_pages: bool,
}

impl Default for Storage {
    fn default() -> Self {
        Self {
            compression: Compression::default(),
            threads: 1,
            basket_bytes: None,
            cluster_entries: None,
            cluster_bytes: None,
            stored_cluster_bytes: 128 << 20,
            page_bytes: 1 << 20,
            has_page_checksums: true,
            shares_pages: true,
        }
    }
}

/// Returns how many bytes of pages to queue before compressing them, so that every thread has
/// enough work.
pub(crate) fn flush_bytes(threads: usize) -> usize {
    threads.clamp(2, 16) * (8 << 20)
}
