//! Times writing one sample under one setting, and reading it back.

use std::cell::RefCell;
use std::io;
use std::sync::Arc;

use rustix::time::{ClockId, clock_gettime};
use serde::Serialize;
use skirret_codec::{Codec, Compression, Encoding, Packer};
use skirret_column::{Array, Buffer, DType, Field, Type};
use skirret_format::{ContainerWriter, Format, Sink, Storage, TableWriter};
use skirret_scan::{ArrayReader, Error, File, Result};

use crate::Setting;
use crate::sample::Sample;
use crate::settings::{Layout, SMALL_PAGE_BYTES};

const NAME: &str = "sample";
/// Reading is repeated, because it is quick enough for one interruption to matter.
const NUM_READS: usize = 3;

/// The stored size, and the CPU time to write and to read.
#[derive(Clone, Copy, Default, Serialize)]
pub struct Measured {
    pub bytes: f64,
    pub write_seconds: f64,
    pub read_seconds: f64,
}

impl Measured {
    fn add(&mut self, other: Self, weight: f64) {
        self.bytes += weight * other.bytes;
        self.write_seconds += weight * other.write_seconds;
        self.read_seconds += weight * other.read_seconds;
    }
}

/// Measures a sample, and scales the result to the whole column. None if the setting cannot hold
/// it.
pub(crate) fn run(setting: &Setting, sample: &Sample) -> Result<Option<Measured>> {
    let in_file = |format, basket_bytes| {
        let Codec::Blocks(compression) = setting.codec else { return Ok(None) };
        in_file(sample, format, Storage { compression, basket_bytes, ..Storage::default() })
    };
    let measured = match setting.layout {
        Layout::Rntuple => in_file(Format::RNTuple, None)?,
        Layout::ClusterBaskets => in_file(Format::TTree, None)?,
        Layout::SmallBaskets => in_file(Format::TTree, Some(SMALL_PAGE_BYTES))?,
        Layout::Pages => Some(in_pages(sample, setting, Storage::default().page_bytes)?),
        Layout::SmallPages => Some(in_pages(sample, setting, SMALL_PAGE_BYTES)?),
    };
    Ok(measured.map(|measured| {
        let mut whole = Measured::default();
        whole.add(measured, sample.scale);
        whole
    }))
}

/// Runs `work`, and returns its result and the seconds of this thread's CPU time, which other
/// threads do not affect.
fn timed<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let now = || {
        let time = clock_gettime(ClockId::ThreadCPUTime);
        time.tv_sec as f64 + 1e-9 * time.tv_nsec as f64
    };
    let start = now();
    let outcome = work();
    (outcome, now() - start)
}

fn best_time(mut read: impl FnMut() -> Result<f64>) -> Result<f64> {
    (0..NUM_READS).try_fold(f64::INFINITY, |best, _| Ok(best.min(read()?)))
}

fn blame(cause: impl Into<skirret_format::Error>) -> Error {
    Error::Format { file: NAME.into(), cause: cause.into() }
}

/// A file in memory.
#[derive(Default)]
struct Memory(RefCell<Vec<u8>>);

impl Sink for Memory {
    fn put(&self, offset: u64, bytes: &[u8]) -> io::Result<()> {
        let mut file = self.0.borrow_mut();
        let end = offset as usize + bytes.len();
        let len = end.max(file.len());
        file.resize(len, 0);
        file[offset as usize..end].copy_from_slice(bytes);
        Ok(())
    }
}

fn in_file(sample: &Sample, format: Format, storage: Storage) -> Result<Option<Measured>> {
    let mut fields = vec![Field::new(NAME, Type::of(&sample.array))];
    let mut arrays = vec![sample.array.clone()];
    if let (Format::TTree, true, Array::List { offsets, .. }) =
        (format, sample.is_counted, &sample.array)
    {
        let lengths = offsets.as_slice::<i64>().windows(2).map(|pair| (pair[1] - pair[0]) as i32);
        fields[0].counter_idx = Some(0);
        fields.insert(0, Field::new("counter", Type::Number(DType::I32)));
        arrays.insert(0, Array::Numbers(Buffer::collect(lengths).into()));
    }
    let Ok(mut writer) = TableWriter::new(NAME, "", fields, format, storage, None) else {
        return Ok(None);
    };
    let mut container =
        ContainerWriter::create(Memory::default(), NAME, "", Compression::NONE).map_err(blame)?;
    let (written, write_seconds) = timed(|| {
        writer.extend(&mut container, &arrays).and_then(|()| writer.finish(&mut container))
    });
    let patches =
        written.and_then(|()| container.write_metadata(Compression::NONE)).map_err(blame)?;
    let memory = container.sink();
    patches.iter().for_each(|(offset, bytes)| _ = memory.put(*offset, bytes));

    let table = Arc::new(File::from_source(NAME.into(), Box::new(memory.0.take()))?.table(NAME)?);
    let column_idx = table.column_idx(NAME)?;
    let (unshared_bytes, offset_bytes) = table.stored_bytes(table.layout(column_idx)?)?;
    let read_seconds = best_time(|| {
        let mut reader = ArrayReader::new(Arc::clone(&table), &[column_idx])?;
        let (read, seconds) = timed(|| reader.read(0..u64::MAX, 1, &|| true));
        read.map(|_| seconds)
    })?;
    let bytes = unshared_bytes as f64 + sample.share_of_ends * offset_bytes as f64;
    Ok(Some(Measured { bytes, write_seconds, read_seconds }))
}

fn in_pages(sample: &Sample, setting: &Setting, page_bytes: usize) -> Result<Measured> {
    let mut total = Measured::default();
    for (content, values, share) in sample.buffers() {
        let dtype = content.dtype();
        let preconditioner = setting.preconditioner.for_content(content);
        let pages: Vec<_> = values.bytes().chunks(page_bytes).collect();
        // A dictionary is judged by pages that it has not seen, if there are any.
        let has_dictionary = matches!(setting.codec, Codec::ZstdDictionary { .. });
        let (seen, unseen) = pages.split_at(if has_dictionary { pages.len() / 2 } else { 0 });
        let encoding = Encoding { preconditioner, codec: setting.codec };
        let (packer, training_seconds) = timed(|| Packer::trained(encoding, dtype, seen));
        let packer = packer.map_err(blame)?;
        let (packed, write_seconds) =
            timed(|| unseen.iter().map(|page| packer.pack(page)).collect::<Vec<_>>());
        let read_seconds = best_time(|| {
            let unpack = |(packed, page): (&Vec<u8>, &&[u8])| {
                packer.unpack(packed, page.len() / dtype.width()).map(drop)
            };
            let (read, seconds) = timed(|| packed.iter().zip(unseen).try_for_each(unpack));
            read.map(|()| seconds).map_err(blame)
        })?;
        let bytes = packed.iter().map(Vec::len).sum::<usize>() as f64;
        let tried_bytes = unseen.iter().map(|page| page.len()).sum::<usize>().max(1);
        let weight = share * values.bytes().len() as f64 / tried_bytes as f64;
        total.add(Measured { bytes, write_seconds, read_seconds }, weight);
        // The dictionary is trained and stored once, however long the column is.
        let bytes = packer.dictionary().len() as f64;
        total.add(
            Measured { bytes, write_seconds: training_seconds, read_seconds: 0.0 },
            share / sample.scale,
        );
    }
    Ok(total)
}
