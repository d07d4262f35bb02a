//! Sums a column of floats, event by event or batch by batch.
//!
//! ```text
//! cargo run --release --example sum_floats -- events tests/fixtures/events-ttree.root Events MET_pt
//! ```

use std::error::Error;
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use skirret_column::{DType, Layout, Selection};
use skirret_scan::{File, Source, Table};

type Outcome<T> = Result<T, Box<dyn Error>>;

fn by_events(table: &Table, column: &str) -> Outcome<f64> {
    let mut sum = 0.0;
    table.events::<f32>(column)?.visit(|value| sum += f64::from(value))?;
    Ok(sum)
}

fn by_batches(table: Table, column: &str) -> Outcome<f64> {
    let Layout::Numbers { part, dtype: DType::F32 } = table.computable_layout(column)? else {
        return Err(format!("{column} does not hold one float in each entry").into());
    };
    let mut next = 0;
    let end = table.num_entries();
    // Several sums, so that no addition waits for the one before it.
    let mut reader = Arc::new(table).reader(false);
    let mut sums = [0.0; 8];
    while next < end {
        let len = reader.start_batch(next..end.min(next + 4096));
        let values = reader.numbers(part, &Selection::All(len))?;
        let (groups, rest) = values.as_slice::<f32>().as_chunks::<8>();
        for group in groups {
            sums = std::array::from_fn(|lane| sums[lane] + f64::from(group[lane]));
        }
        sums[0] += rest.iter().copied().map(f64::from).sum::<f64>();
        next += len as u64;
    }
    Ok(sums.iter().sum())
}

fn run() -> Outcome<()> {
    const USAGE: &str = "usage: sum_floats events|batches FILE TABLE COLUMN";
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [mode, path, table, column] = &arguments[..] else { return Err(USAGE.into()) };

    let started = Instant::now();
    let table = File::open(Path::new(path))?.table(table)?;
    let sum = match mode.as_str() {
        "events" => by_events(&table, column)?,
        "batches" => by_batches(table, column)?,
        _ => return Err(USAGE.into()),
    };
    println!("sum={sum} seconds={}", started.elapsed().as_secs_f64());
    Ok(())
}

fn main() {
    if let Err(error) = run() {
        eprintln!("{error}");
        std::process::exit(1);
    }
}
