//! Fuzz targets that read arbitrary bytes as a ROOT file. They may fail, but must never panic.

use std::sync::Arc;

use skirret_scan::{
    ArrayReader, BulkReader, Destination, Entry, File, Result, Table, record_batch,
};

/// How many entries to read: enough to cross pages, and few enough to try many files.
const MAX_ENTRIES: u64 = 500;

fn open(bytes: &[u8]) -> Result<File> {
    File::from_source("input".into(), Box::new(bytes.to_vec()))
}

/// Lists the file's objects, and looks the first few up again by their paths.
pub fn list_objects(bytes: &[u8]) -> Result<Vec<Entry>> {
    let file = open(bytes)?;
    file.entries()?.iter().take(8).map(|entry| file.entry(&entry.path)).collect()
}

/// Reads the first few objects through the streamer records: schemas, histograms and others.
pub fn read_metadata(bytes: &[u8]) -> Result<()> {
    let file = open(bytes)?;
    file.entries()?.iter().take(8).try_for_each(|entry| match entry.is_table() {
        true => file.table(&entry.path).map(drop),
        false => file.instance(&entry.path).map(drop),
    })
}

/// Reads the first entries of the first two tables. Returns each column's buffers, or its error.
pub fn read_tables(bytes: &[u8]) -> Result<Vec<Result<Vec<u8>>>> {
    let file = open(bytes)?;
    let mut columns = Vec::new();
    for entry in file.entries()?.iter().filter(|entry| entry.is_table()).take(2) {
        let table = Arc::new(file.table(&entry.path)?);
        columns
            .extend((0..table.columns().len()).map(|column_idx| read_column(&table, column_idx)));
    }
    Ok(columns)
}

fn read_column(table: &Arc<Table>, column_idx: usize) -> Result<Vec<u8>> {
    let mut out = [0; 1024];
    let mut counts = [0; 1024];
    let destination = Destination {
        out: &mut out,
        counts: Some((&mut counts, skirret_column::DType::U32)),
        serialized: false,
    };
    let _ = BulkReader::new(Arc::clone(table), column_idx)
        .and_then(|mut bulk| bulk.read(0, destination));

    let len = table.num_entries().min(MAX_ENTRIES);
    let arrays = ArrayReader::new(Arc::clone(table), &[column_idx])?.read(0..len, 1, &|| true)?;
    // Arrow checks every offset and length.
    record_batch(&["column".into()], &arrays, len as usize)?;
    let mut bytes = Vec::new();
    append_buffers(&arrays[0], &mut bytes);
    Ok(bytes)
}

fn append_buffers(array: &skirret_column::Array, out: &mut Vec<u8>) {
    use skirret_column::Array::*;
    match array {
        Numbers(values) => out.extend(values.bytes()),
        Text { offsets, bytes } => out.extend([offsets.bytes(), bytes.bytes()].concat()),
        List { offsets: positions, items } | Optional { index: positions, items } => {
            out.extend(positions.bytes());
            append_buffers(items, out);
        }
        Regular { items, .. } => append_buffers(items, out),
        Record { fields, .. } => fields.iter().for_each(|(_, field)| append_buffers(field, out)),
        Union { variants, .. } => variants.iter().for_each(|variant| append_buffers(variant, out)),
    }
}
