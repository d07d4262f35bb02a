//! Merges the objects that several files have at the same paths, one file at a time.

use std::collections::HashMap;

use skirret_column::parallel;
use skirret_format::Instance;
use skirret_scan::File;

use crate::{Output, Result};

/// A thread is worth starting for this many objects.
const OBJECTS_PER_THREAD: usize = 64;

/// Sums objects by path over many files, as `hadd` does.
#[derive(Default)]
pub struct Merger {
    /// The sum at each path, or why there can be none.
    sums: HashMap<String, Sum>,
}

type Sum = std::result::Result<Instance, String>;

impl Merger {
    /// Adds the objects at these paths of one more file to the sums.
    pub fn add(&mut self, file: &File, paths: Vec<String>, threads: usize) -> Result<()> {
        let with_sum = |path: String| (self.sums.remove(&path), path);
        let work: Vec<_> = paths.into_iter().map(with_sum).collect();
        let threads = threads.min(work.len().div_ceil(OBJECTS_PER_THREAD));
        for merged in parallel::map(threads, work, |(sum, path)| {
            Ok::<_, crate::Error>((merged(sum, file, &path)?, path))
        }) {
            let (sum, path) = merged?;
            self.sums.insert(path, sum);
        }
        Ok(())
    }

    /// The paths whose objects could not be merged, each with the cause.
    pub fn failures(&self) -> HashMap<String, String> {
        let failed = self.sums.iter().filter_map(|(path, sum)| Some((path, sum.as_ref().err()?)));
        failed.map(|(path, cause)| (path.clone(), cause.clone())).collect()
    }

    /// Writes the sum at a path, if there is one, and frees it.
    pub fn write(&mut self, path: &str, output: &mut Output) -> Result<()> {
        match self.sums.remove(path) {
            Some(Ok(sum)) => output.add_object(path, sum).map(drop),
            _ => Ok(()),
        }
    }
}

fn merged(earlier: Option<Sum>, file: &File, path: &str) -> Result<Sum> {
    let mut sum = match earlier {
        None => return Ok(Ok(file.instance(path)?)),
        Some(Err(cause)) => return Ok(Err(cause)),
        Some(Ok(sum)) => sum,
    };
    // The first object supplies the names and styles, so only the numbers of a later histogram are
    // read.
    let outcome = match file.histogram(path)? {
        Some(bins) => {
            sum.widen_for(&bins);
            sum.merge_bins(&bins)
        }
        None => match file.instance(path)? {
            other if other.class == sum.class => sum.merge(other),
            other => Err(format!("one is a {}, and another a {}", sum.class, other.class)),
        },
    };
    Ok(outcome.map(|()| sum).map_err(|cause| format!("{cause}, at {}", file.name())))
}
