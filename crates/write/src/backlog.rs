//! Buffers rows until their input file has proved good.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::Path;

use skirret_column::{Array, Type};

/// Beyond this many bytes, rows spill to a temporary file.
const MAX_BYTES_IN_MEMORY: usize = 32 << 20;

/// A queue of batches of rows, each with an array for every field.
#[derive(Default)]
pub(crate) struct Backlog {
    in_memory: Vec<Vec<Array>>,
    num_bytes: usize,
    /// An anonymous file with the later batches, and the number of rows in each.
    spilled: Option<(zstd::Encoder<'static, File>, Vec<usize>)>,
}

impl Backlog {
    /// Adds a batch. If it must spill, the file is created in `folder`.
    pub(crate) fn push(&mut self, arrays: Vec<Array>, folder: &Path) -> io::Result<()> {
        if self.num_bytes < MAX_BYTES_IN_MEMORY {
            self.num_bytes +=
                arrays.iter().map(|array| size_of::<Array>() + array.num_bytes()).sum::<usize>();
            self.in_memory.push(arrays);
            return Ok(());
        }
        let (file, lens) = match &mut self.spilled {
            Some(spilled) => spilled,
            none => {
                none.insert((zstd::Encoder::new(tempfile::tempfile_in(folder)?, -1)?, Vec::new()))
            }
        };
        lens.push(arrays[0].len());
        let mut buffers = Vec::new();
        arrays.iter().for_each(|array| array.pack(&mut buffers));
        buffers.iter().try_for_each(|buffer| {
            file.write_all(&buffer.len().to_ne_bytes())?;
            file.write_all(buffer)
        })
    }

    pub(crate) fn into_batches(self) -> io::Result<impl Iterator<Item = io::Result<Vec<Array>>>> {
        let first = self.in_memory.first().map_or(&[][..], Vec::as_slice);
        let types: Vec<_> = first.iter().map(Type::of).collect();
        let mut buffers = Vec::new();
        types.iter().for_each(|ty| Array::empty(ty).pack(&mut buffers));
        let mut spilled = None;
        if let Some((encoder, lens)) = self.spilled {
            let mut file = encoder.finish()?;
            file.rewind()?;
            let mut file = zstd::Decoder::new(file)?;
            spilled = Some(
                lens.into_iter().map(move |len| read_batch(&mut file, &types, len, &mut buffers)),
            );
        }
        Ok(self.in_memory.into_iter().map(Ok).chain(spilled.into_iter().flatten()))
    }
}

/// Reads one spilled batch of `len` rows. `buffers` is scratch space, one for each buffer of these
/// types.
fn read_batch(
    file: &mut impl Read,
    types: &[Type],
    len: usize,
    buffers: &mut [Vec<u8>],
) -> io::Result<Vec<Array>> {
    for buffer in buffers.iter_mut() {
        let mut num_bytes = [0; size_of::<usize>()];
        file.read_exact(&mut num_bytes)?;
        buffer.resize(usize::from_ne_bytes(num_bytes), 0);
        file.read_exact(buffer)?;
    }
    let buffers = &mut buffers.iter();
    let arrays = types.iter().map(|ty| Array::unpack(ty, len, buffers));
    arrays.collect::<Option<_>>().ok_or_else(|| io::ErrorKind::InvalidData.into())
}
