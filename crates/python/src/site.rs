//! The site planner's simulator, and the lines of its input.

use pyo3::prelude::*;
use serde_json::json;
use skirret_column::parallel;
use skirret_site::{Site, analyse};
use toml::de::{DeTable, DeValue};

use crate::errors::{invalid, parsed};
use crate::monitor::interruptible;

/// One value or table of a TOML document.
#[pyclass(frozen, get_all, module = "skirret._core")]
pub(crate) struct TomlEntry {
    /// The keys of the tables above the entry, and then its own.
    keys: Vec<String>,
    line: usize,
    /// The value as text. None for a table.
    value: Option<String>,
}

/// Parses TOML into values with their lines, which `tomllib` does not tell.
/// An error starts with its line.
#[pyfunction]
pub(crate) fn toml_entries(text: &str) -> PyResult<Vec<TomlEntry>> {
    let line_at = |at: usize| 1 + text.bytes().take(at).filter(|&byte| byte == b'\n').count();
    let document = DeTable::parse(text).map_err(|error| {
        invalid(format_args!(
            "{}: {}",
            line_at(error.span().unwrap_or_default().start),
            error.message()
        ))
    })?;
    let mut entries = Vec::new();
    let mut tables = vec![(Vec::new(), document.get_ref())];
    while let Some((above, table)) = tables.pop() {
        for (key, value) in table {
            let keys = [&above[..], &[key.get_ref().to_string()]].concat();
            let value_text = match value.get_ref() {
                DeValue::Table(inner) => {
                    tables.push((keys.clone(), inner));
                    None
                }
                DeValue::String(string) => Some(string.to_string()),
                _ => Some(text.get(value.span()).unwrap_or_default().into()),
            };
            entries.push(TomlEntry { keys, line: line_at(key.span().start), value: value_text });
        }
    }
    entries.sort_by_key(|entry| entry.line);
    Ok(entries)
}

/// Simulates sites, from JSON to JSON: for each its bound, and an outcome for each seed. The first
/// outcome has a timeline.
#[pyfunction]
pub(crate) fn simulate(
    py: Python,
    sites: Vec<String>,
    seeds: u64,
    threads: usize,
) -> PyResult<String> {
    let sites: Vec<Site> = sites.iter().map(|site| parsed(site)).collect::<PyResult<_>>()?;
    let runs = sites.iter().flat_map(|site| (0..seeds).map(move |seed| (site, seed))).collect();
    interruptible(py, |keep_going| {
        let run = |(site, seed)| {
            keep_going().then(|| skirret_site::simulate(site, seed, seed == 0, keep_going))?
        };
        let outcomes = parallel::map(threads, runs, run);
        let of_site = |(site, outcomes)| json!({"bound": analyse(site), "outcomes": outcomes});
        Ok(json!(
            sites.iter().zip(outcomes.chunks(seeds as usize)).map(of_site).collect::<Vec<_>>()
        )
        .to_string())
    })
}
