//! Columns as doubles: the points of a `Graph`, or the values for an axis that is not yet fitted.

use serde::{Deserialize, Serialize};
use skirret_column::Array;

use crate::{Accumulator, Batch, Input, Result, Value, register};

/// Collects up to six columns as doubles.
#[derive(Serialize, Deserialize)]
pub(crate) struct Keep {}
register!(Keep);

impl Accumulator for Keep {
    const KIND: &str = "keep";
    const HAS_ROWS: bool = true;
    /// For each batch, its columns.
    type Partial = Vec<Vec<Vec<f64>>>;

    fn input(&self) -> Input<'_> {
        Input::Numbers(1..=6)
    }

    fn start(&self, _: &[String]) -> Self::Partial {
        Vec::new()
    }

    fn update(&self, batches: &mut Self::Partial, batch: &mut Batch) -> Result<()> {
        let idxs = 0..batch.arrays.len();
        batches.push(idxs.map(|idx| batch.doubles(idx).as_slice().to_vec()).collect());
        Ok(())
    }

    fn merge(&self, batches: &mut Self::Partial, later: Self::Partial) {
        batches.extend(later);
    }

    /// Returns one array, with the columns end to end.
    fn finish(&self, batches: Self::Partial) -> Value {
        let num_columns = batches.first().map_or(0, Vec::len);
        let segments =
            (0..num_columns).flat_map(|idx| batches.iter().map(move |columns| &columns[idx][..]));
        Value::Array(Array::Numbers(segments.collect::<Vec<_>>().concat()[..].into()))
    }

    fn row_bytes(&self, batches: &Self::Partial) -> usize {
        batches.iter().flatten().map(|column| 8 * column.len()).sum()
    }

    fn fits(&self, batches: &Self::Partial, names: &[String]) -> bool {
        batches.iter().all(|columns| {
            columns.len() == names.len()
                && columns.iter().all(|column| column.len() == columns[0].len())
        })
    }
}
