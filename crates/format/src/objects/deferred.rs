//! Reads a histogram's bins now, and its styles only on demand.
//!
//! The styles take longer to convert than the bins of a small histogram, and most readers want only
//! the bins.

use std::sync::Arc;

use skirret_column::Buffer;

use super::histogram;
use super::instance::{Body, Instance};
use super::opaque::Origin;
use super::read::{converted, is_of_labels};
use super::stored::Stored;
use crate::record::Record;
use crate::streamer::{Classes, is_standard_object, read_objects};
use crate::{Error, Result};

/// The longest record to keep. A longer one would cost more memory than the time saved is worth.
const MAX_RECORD_LEN: usize = 16 << 10;

/// A histogram's record and classes, from which it can be read whole even after its file is closed.
pub struct Deferred {
    class: String,
    payload: Box<[u8]>,
    key_len: usize,
    classes: Arc<Classes>,
}

impl Deferred {
    /// Reads a histogram's name, title and bins, and defers the rest. None if it is large, has
    /// objects attached, or is no histogram.
    pub(crate) fn split(
        record: &Record,
        class: &str,
        classes: &Arc<Classes>,
    ) -> Result<Option<(Instance, Self)>> {
        if !histogram::is_histogram_class(class) || record.bytes().len() > MAX_RECORD_LEN {
            return Ok(None);
        }
        let objects = read_objects(record, class, classes, &is_of_labels)?;
        if objects.has_unread() {
            return Ok(None);
        }
        let bins =
            histogram::read(Stored { objects: &objects, record: record.bytes() }, objects.top())?;
        let mut head = Instance::new(class, Body::Bins(bins.into()));
        for name in ["fName", "fTitle"] {
            head.set(name, &*objects.top().text(name)?);
        }
        let class = class.into();
        let payload = record.bytes().into();
        let classes = Arc::clone(classes);
        Ok(Some((head, Self { class, payload, key_len: record.key_len, classes })))
    }

    /// Reads the whole histogram, with its styles.
    pub fn whole(&self) -> Result<Instance> {
        let mut buffer = Buffer::scratch(self.payload.len());
        buffer.copy_from_slice(&self.payload);
        let record = Record { payload: 0..buffer.len(), buffer, key_len: self.key_len };
        let objects = read_objects(&record, &self.class, &self.classes, &is_standard_object)?;
        let catalogue = || Err(Error::corrupt("it holds an object of an unexpected class"));
        converted(&objects, &record, &Origin { classes: &self.classes, catalogue: &catalogue })
    }
}
