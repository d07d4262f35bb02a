//! Converts arrays to Arrow. Numbers, offsets and text are shared, not copied.

use std::sync::Arc;

use arrow_array::{
    ArrayRef, BooleanArray, FixedSizeListArray, LargeListArray, LargeStringArray, PrimitiveArray,
    RecordBatch, RecordBatchOptions, RecordBatchReader, StructArray, UnionArray, types,
};
use arrow_buffer::{BooleanBuffer, OffsetBuffer, ScalarBuffer};
use arrow_data::transform::MutableArrayData;
use arrow_schema::{ArrowError, Field, Fields, Schema, SchemaRef, UnionFields};
use skirret_column::{Array, DType, Values};

use crate::{ArrayReader, Result};

/// The batches of a stream grow until they are about this large.
const BATCH_BYTES: u64 = 32 << 20;
const FIRST_BATCH_ENTRIES: u64 = 4096;

/// Converts named arrays of `len` entries to an Arrow record batch.
pub fn record_batch(names: &[String], arrays: &[Array], len: usize) -> Result<RecordBatch> {
    let (fields, columns) = named(names.iter().map(String::as_str).zip(arrays))?;
    let options = RecordBatchOptions::new().with_row_count(Some(len));
    Ok(RecordBatch::try_new_with_options(Arc::new(Schema::new(fields)), columns, &options)?)
}

fn named<'a>(
    arrays: impl Iterator<Item = (&'a str, &'a Array)>,
) -> Result<(Fields, Vec<ArrayRef>)> {
    let mut fields = Vec::new();
    let mut columns = Vec::new();
    for (name, array) in arrays {
        let column = convert(array)?;
        let is_nullable = matches!(array, Array::Optional { .. } | Array::Union { .. });
        fields.push(Field::new(name, column.data_type().clone(), is_nullable));
        columns.push(column);
    }
    Ok((fields.into(), columns))
}

fn shared(values: &Values) -> arrow_buffer::Buffer {
    bytes::Bytes::from_owner(values.clone()).into()
}

fn offsets_of(offsets: &Values) -> OffsetBuffer<i64> {
    OffsetBuffer::new(shared(offsets).into())
}

fn convert(array: &Array) -> Result<ArrayRef> {
    let as_items = |items: &Array| -> Result<_> {
        let (fields, mut columns) = named([("item", items)].into_iter())?;
        // Other readers expect the items of a list to be nullable.
        Ok((Arc::new((*fields[0]).clone().with_nullable(true)), columns.remove(0)))
    };
    Ok(match array {
        Array::Numbers(values) => numbers(values),
        Array::Text { offsets, bytes } => Arc::new(text(offsets, bytes)),
        Array::List { offsets, items } => {
            let (field, items) = as_items(items)?;
            Arc::new(LargeListArray::try_new(field, offsets_of(offsets), items, None)?)
        }
        Array::Regular { len, size, items } => {
            let (field, items) = as_items(items)?;
            Arc::new(FixedSizeListArray::try_new_with_length(
                field,
                *size as i32,
                items,
                None,
                *len,
            )?)
        }
        Array::Optional { index, items } => {
            let items = convert(items)?.to_data();
            let index = index.as_slice::<i64>();
            let mut spread = MutableArrayData::try_new(vec![&items], true, index.len())?;
            for run in index.chunk_by(|left, right| (*left < 0) == (*right < 0)) {
                match usize::try_from(run[0]) {
                    Ok(first) => spread.try_extend(0, first, first + run.len())?,
                    Err(_) => spread.try_extend_nulls(run.len())?,
                }
            }
            arrow_array::make_array(spread.freeze())
        }
        Array::Record { len, fields, .. } => {
            let (fields, columns) =
                named(fields.iter().map(|(name, field)| (name.as_str(), field)))?;
            Arc::new(StructArray::try_new_with_length(fields, columns, None, *len)?)
        }
        Array::Union { tags, variants } => {
            let names: Vec<String> = (0..variants.len()).map(|idx| format!("_{idx}")).collect();
            let (fields, columns) = named(names.iter().map(String::as_str).zip(variants))?;
            let fields: UnionFields = (0..).zip(fields.iter().cloned()).collect();
            Arc::new(UnionArray::try_new(fields, shared(tags).into(), None, columns)?)
        }
    })
}

fn numbers(values: &Values) -> ArrayRef {
    fn primitive<T: arrow_array::ArrowPrimitiveType>(values: &Values) -> ArrayRef {
        Arc::new(PrimitiveArray::<T>::new(ScalarBuffer::from(shared(values)), None))
    }
    match values.dtype() {
        DType::Bool => {
            let bytes = values.bytes();
            Arc::new(BooleanArray::from(BooleanBuffer::collect_bool(bytes.len(), |idx| {
                bytes[idx] != 0
            })))
        }
        DType::I8 => primitive::<types::Int8Type>(values),
        DType::U8 => primitive::<types::UInt8Type>(values),
        DType::I16 => primitive::<types::Int16Type>(values),
        DType::U16 => primitive::<types::UInt16Type>(values),
        DType::I32 => primitive::<types::Int32Type>(values),
        DType::U32 => primitive::<types::UInt32Type>(values),
        DType::I64 => primitive::<types::Int64Type>(values),
        DType::U64 => primitive::<types::UInt64Type>(values),
        DType::F32 => primitive::<types::Float32Type>(values),
        DType::F64 => primitive::<types::Float64Type>(values),
    }
}

/// Converts strings. Arrow's must be UTF-8 while C++'s are any bytes, so invalid ones become
/// U+FFFD.
fn text(offsets: &Values, bytes: &Values) -> LargeStringArray {
    LargeStringArray::try_new(offsets_of(offsets), shared(bytes), None).unwrap_or_else(|_| {
        let strings = offsets
            .as_slice::<i64>()
            .windows(2)
            .map(|pair| &bytes.bytes()[pair[0] as usize..pair[1] as usize]);
        LargeStringArray::from_iter_values(strings.map(String::from_utf8_lossy))
    })
}

/// Some columns of a table, read a batch at a time as the consumer asks.
pub struct ArrowStream {
    reader: ArrayReader,
    names: Vec<String>,
    schema: SchemaRef,
    threads: usize,
    next_entry: u64,
    batch_entries: u64,
}

impl ArrowStream {
    /// Creates a stream of the reader's columns under these `names`.
    pub fn new(mut reader: ArrayReader, names: Vec<String>, threads: usize) -> Result<Self> {
        let schema = record_batch(&names, &reader.read(0..0, 1, &|| true)?, 0)?.schema();
        Ok(Self {
            reader,
            names,
            schema,
            threads,
            next_entry: 0,
            batch_entries: FIRST_BATCH_ENTRIES,
        })
    }

    fn read_batch(&mut self, len: u64) -> Result<RecordBatch> {
        let arrays =
            self.reader.read(self.next_entry..self.next_entry + len, self.threads, &|| true)?;
        let num_bytes: usize = arrays.iter().map(Array::num_bytes).sum();
        self.next_entry += len;
        self.batch_entries = (BATCH_BYTES * len / (num_bytes as u64).max(len)).max(1);
        record_batch(&self.names, &arrays, len as usize)
    }
}

impl Iterator for ArrowStream {
    type Item = std::result::Result<RecordBatch, ArrowError>;

    fn next(&mut self) -> Option<Self::Item> {
        let len = self.batch_entries.min(self.reader.table().num_entries() - self.next_entry);
        // The message crosses into C, where it cannot hold a zero.
        let as_arrow = |error: crate::Error| {
            ArrowError::ExternalError(error.to_string().replace('\0', " ").into())
        };
        (len > 0).then(|| self.read_batch(len).map_err(as_arrow))
    }
}

impl RecordBatchReader for ArrowStream {
    fn schema(&self) -> SchemaRef {
        Arc::clone(&self.schema)
    }
}
