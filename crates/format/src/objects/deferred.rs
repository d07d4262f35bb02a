//! A histogram whose styles stay in its record until someone asks for them.
//!
//! They take longer to convert than the bins of a small histogram, and most readers want the bins.

use std::sync::Arc;

use skirret_column::Buffer;

use super::read::{Origin, Stored, converted, is_of_labels};
use super::{Body, Instance, histogram};
use crate::key::Record;
use crate::streamer::{Classes, is_standard_object, read_objects};
use crate::{Error, Result};

/// Keeping a longer record would cost more memory than the time that it saves is worth.
const MAX_RECORD_LEN: usize = 16 << 10;

/// All that it takes to read a histogram whole. Its file may have been closed.
pub struct Deferred {
    class: String,
    payload: Box<[u8]>,
    key_len: usize,
    classes: Arc<Classes>,
}

impl Deferred {
    /// The name, the title and the bins of a small histogram with nothing attached, and the rest.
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
        let (class, payload, classes) = (class.into(), record.bytes().into(), Arc::clone(classes));
        Ok(Some((head, Self { class, payload, key_len: record.key_len, classes })))
    }

    pub fn whole(&self) -> Result<Instance> {
        let mut buffer = Buffer::scratch(self.payload.len());
        buffer.copy_from_slice(&self.payload);
        let record = Record { payload: 0..buffer.len(), buffer, key_len: self.key_len };
        let objects = read_objects(&record, &self.class, &self.classes, &is_standard_object)?;
        let catalogue = || Err(Error::corrupt("it holds an object of an unexpected class"));
        converted(&objects, &record, &Origin { classes: &self.classes, catalogue: &catalogue })
    }
}
