//! Reads objects from a file, be it finished or still being written.

use std::sync::Arc;

use skirret_histogram::Histogram;

use super::deferred::Deferred;
use super::histogram::is_histogram_class;
use super::instance::Instance;
use super::opaque::Origin;
use super::read::{read_histogram, read_instance};
use super::spline::Spline;
use crate::container::{Container, ContainerWriter, Entry};
use crate::{Error, Fetch, Result, Sink};

impl Container {
    /// Reads `entry`, which is neither a table nor a directory.
    ///
    /// With `may_defer`, a small histogram comes with only its name, title and bins, beside a
    /// [`Deferred`] that reads the rest.
    pub fn instance(
        &self,
        fetch: &dyn Fetch,
        entry: &Entry,
        may_defer: bool,
    ) -> Result<(Instance, Option<Deferred>)> {
        let catalogue = || self.shared_catalogue(fetch);
        let read = || {
            let record = entry.read_unpacked(fetch)?;
            let classes = self.classes(fetch)?;
            if may_defer
                && let Some((head, rest)) = Deferred::split(&record, &entry.class, classes)?
            {
                return Ok((head, Some(rest)));
            }
            Ok((read_instance(&record, entry, &Origin { classes, catalogue: &catalogue })?, None))
        };
        read().map_err(|error: Error| {
            error.within(format_args!("{} \"{}\"", entry.noun(), entry.path))
        })
    }

    /// Reads only the numbers of `entry`, which must be a histogram.
    pub fn histogram(&self, fetch: &dyn Fetch, entry: &Entry) -> Result<Histogram> {
        let read = || {
            let record = entry.read_unpacked(fetch)?;
            read_histogram(&record, &entry.class, self.classes(fetch)?)
        };
        read().map_err(|error| error.within(format_args!("histogram \"{}\"", entry.path)))
    }

    /// Reads `entry` as a spline. Fails for any class but `TSpline3`.
    pub fn spline(&self, fetch: &dyn Fetch, entry: &Entry) -> Result<Spline> {
        let read = || {
            let record = entry.read_unpacked(fetch)?;
            Spline::parse(&record, &entry.class, self.classes(fetch)?)
        };
        read().map_err(|error| error.within(format_args!("\"{}\"", entry.path)))
    }
}

impl Entry {
    /// Whether the object is a `TH1`, `TH2`, `TH3` or a profile.
    pub fn is_histogram(&self) -> bool {
        is_histogram_class(&self.class)
    }

    /// Returns what error messages call the object.
    fn noun(&self) -> &str {
        if self.is_histogram() { "histogram" } else { &self.class }
    }
}

impl<S: Sink + Fetch> ContainerWriter<S> {
    /// Reads back one cycle of an object that is neither a table nor a directory. None if it is not listed.
    pub fn instance(&mut self, path: &str, cycle: u16) -> Result<Option<Instance>> {
        let Some(entry) = self.find_cycle(path, cycle)? else { return Ok(None) };
        let (catalogue, classes) = self.parsed_catalogue()?;
        let origin = Origin { classes: &classes, catalogue: &|| Ok(Arc::clone(&catalogue)) };
        read_instance(&entry.read_unpacked(self.sink())?, &entry, &origin).map(Some)
    }
}
