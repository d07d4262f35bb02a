//! Converts between the members of a `THn` or a `THnSparse` and a [`Histogram`].

use skirret_column::DType;
use skirret_histogram::{Axis, Bins, Histogram, Precision};

use super::axis;
use super::instance::{Body, Instance, Value};
use super::stored::Stored;
use crate::error::ensure;
use crate::streamer::Object;
use crate::{Error, Result};

/// The argument of `THnT`, that of `THnSparseT`, and what they mean.
const TYPES: [(&str, &str, Precision, DType); 6] = [
    ("double", "TArrayD", Precision::Double, DType::F64),
    ("float", "TArrayF", Precision::Float, DType::F32),
    ("Long64_t", "TArrayL64", Precision::Long, DType::I64),
    ("int", "TArrayI", Precision::Int, DType::I32),
    ("short", "TArrayS", Precision::Short, DType::I16),
    ("char", "TArrayC", Precision::Char, DType::I8),
];
const CHUNK_LEN: usize = 16 << 10;

/// Returns the template argument in the name of a `THnT` or a `THnSparseT`.
fn argument_of(class: &str) -> Option<&str> {
    class.strip_prefix("THnT<").or(class.strip_prefix("THnSparseT<"))?.strip_suffix('>')
}

pub(super) fn precision_of(class: &str) -> Option<(Precision, DType)> {
    let argument = argument_of(class)?;
    let row =
        TYPES.into_iter().find(|&(dense, sparse, ..)| argument == dense || argument == sparse);
    row.map(|(_, _, precision, dtype)| (precision, dtype))
}

pub(super) fn is_dense(class: &str) -> bool {
    class.starts_with("THnT<")
}

/// Whether [`Histogram`] holds this member, so that an instance does not list it.
pub(super) fn is_in_body(member: &str) -> bool {
    member.starts_with("fTsumw")
        || matches!(member, "fEntries" | "fSumw2" | "fArray" | "fFilledBins" | "fBinContent")
}

/// Returns how many bits a bin of this axis takes in the packed coordinates of a `THnSparse`.
fn bits_for(axis: &Axis) -> usize {
    axis.size().ilog2() as usize + 1
}

pub(super) fn read(stored: Stored, object: &Object) -> Result<Histogram> {
    let (precision, dtype) = precision_of(object.class).expect("it is such a class");
    let axes = stored.items(object, "fAxes").map(|axis| axis::read(stored, axis));
    let mut histogram =
        Histogram::new_sparse(axes.collect::<Result<_>>()?).map_err(Error::corrupt)?;
    histogram.precision = precision;
    histogram.entries = object.float("fEntries")?;
    // A negative `fTsumw2` says that neither errors nor statistics are kept.
    if object.float("fTsumw2")? >= 0.0 {
        histogram.keep_squares();
        let statistics = &mut histogram.kept_statistics;
        statistics.weights = object.float("fTsumw")?;
        statistics.squared_weights = object.float("fTsumw2")?;
        for (idx, name) in ["fTsumwx", "fTsumwx2"].into_iter().enumerate() {
            let sums = statistics.moments.iter_mut().zip(stored.doubles(object, name)?);
            sums.for_each(|(moments, sum)| moments[idx] = sum);
        }
    }
    if is_dense(object.class) {
        read_dense(stored, object, dtype, &mut histogram)?;
    } else {
        stored
            .items(object, "fBinContent")
            .try_for_each(|chunk| read_chunk(stored, chunk, &mut histogram))?;
    }
    Ok(histogram)
}

/// Reads the cells of a `THn`. ROOT leaves an array empty until something is filled into it.
fn read_dense(
    stored: Stored,
    object: &Object,
    dtype: DType,
    histogram: &mut Histogram,
) -> Result<()> {
    let array = |name, dtype| stored.numbers(stored.objects.child(object, name)?, "fData", dtype);
    let contents = array("fArray", dtype)?;
    let squares = array("fSumw2", DType::F64)?;
    let num_cells = histogram.axes.iter().map(Axis::size).fold(1, usize::saturating_mul);
    ensure!(
        [&contents, &squares].iter().all(|array| array.is_empty() || array.len() == num_cells),
        "its contents do not fit its axes"
    );
    for place in 0..contents.len().max(squares.len()) {
        let [content, square] =
            [&contents, &squares].map(|array| *array.get(place).unwrap_or(&0.0));
        if content != 0.0 || square != 0.0 {
            let cell = histogram.cell_at(place as u128);
            set_cell(histogram, cell, content, square);
        }
    }
    Ok(())
}

fn read_chunk(stored: Stored, chunk: &Object, histogram: &mut Histogram) -> Result<()> {
    let widths: Vec<usize> = histogram.axes.iter().map(bits_for).collect();
    let packed_len = widths.iter().sum::<usize>().div_ceil(8);
    let coordinates = &stored.record[chunk.numbers("fCoordinates")?.bytes];
    let contents = stored.doubles(chunk, "fContent")?;
    let squares = stored.doubles(chunk, "fSumw2")?;
    ensure!(
        chunk.unsigned("fSingleCoordinateSize")? as usize == packed_len
            && coordinates.len() / packed_len <= contents.len(),
        "its contents do not fit its axes"
    );
    for (idx, packed) in coordinates.chunks_exact(packed_len).enumerate() {
        let mut bits = (0..).map(|bit: usize| usize::from(packed[bit / 8] >> (bit % 8) & 1));
        let mut bin = |width| (0..width).zip(&mut bits).map(|(place, bit)| bit << place).sum();
        let bins: Bins = widths.iter().map(|&width| bin(width)).collect();
        ensure!(
            bins.iter().zip(&histogram.axes).all(|(&bin, axis)| bin < axis.size()),
            "a bin lies beyond its axis"
        );
        let cell = histogram.cell_for(&bins);
        set_cell(histogram, cell, contents[idx], *squares.get(idx).unwrap_or(&0.0));
    }
    Ok(())
}

fn set_cell(histogram: &mut Histogram, cell: usize, content: f64, square: f64) {
    histogram.weights[cell] = content;
    histogram.squares.iter_mut().for_each(|squares| squares[cell] = square);
}

/// Sets the members of `object` from `histogram`.
pub(super) fn complete(object: &mut Instance, histogram: Histogram) {
    let Body::Items(styled) = object.take_object("fAxes", "TObjArray").body else {
        unreachable!("it was checked")
    };
    let axes = styled.into_iter().zip(&histogram.axes).map(|((axis_object, _), axis)| {
        let mut axis_object = axis_object.unwrap_or_else(|| Instance::new("TAxis", Body::None));
        axis::complete(&mut axis_object, axis);
        axis_object
    });
    object.set("fAxes", Instance::of_items("TObjArray", axes));
    object.set("fNdimensions", histogram.axes.len());
    object.set("fEntries", histogram.entries);
    let has_errors = histogram.squares.is_some();
    let statistics = &histogram.kept_statistics;
    object.set("fTsumw", statistics.weights);
    object.set("fTsumw2", if has_errors { statistics.squared_weights } else { -1.0 });
    for (idx, name) in ["fTsumwx", "fTsumwx2"].into_iter().enumerate() {
        object.set(name, statistics.moments.iter().map(|sums| sums[idx]).collect::<Vec<_>>());
    }
    match is_dense(&object.class) {
        true => complete_dense(object, &histogram),
        false => complete_chunks(object, &histogram),
    }
}

/// Whether an object has what [`complete`] needs.
pub(super) fn suits(object: &Instance, histogram: &Histogram) -> bool {
    let has_all = |axes: &Instance| matches!(&axes.body, Body::Items(items) if items.len() == histogram.axes.len());
    precision_of(&object.class).is_some()
        && histogram.sparse.is_some()
        && matches!(object.get("fAxes"), Value::Object(axes) if has_all(axes))
}

fn complete_dense(object: &mut Instance, histogram: &Histogram) {
    // Counts the cells of an axis and all later ones.
    let sizes_from =
        |first: usize| histogram.axes[first..].iter().map(Axis::size).product::<usize>();
    let array = |sums: Option<&Vec<f64>>| {
        let mut data = vec![0.0; sums.map_or(0, |_| sizes_from(0))];
        let places = histogram.sparse.iter().flat_map(|sparse| sparse.places());
        places
            .zip(sums.into_iter().flatten())
            .for_each(|(&place, &sum)| data[place as usize] = sum);
        let mut array = Instance::default();
        let sizes = (0..=histogram.axes.len()).map(|first| sizes_from(first) as f64);
        array.set("fSizes", sizes.collect::<Vec<_>>());
        array.set("fData", data);
        array
    };
    object.set("fArray", array(Some(&histogram.weights)));
    object.set("fSumw2", array(histogram.squares.as_ref()));
}

fn complete_chunks(object: &mut Instance, histogram: &Histogram) {
    let widths: Vec<usize> = histogram.axes.iter().map(bits_for).collect();
    let packed_len = widths.iter().sum::<usize>().div_ceil(8);
    let array_class = argument_of(&object.class).unwrap_or_default();
    let chunks = (0..histogram.num_cells()).step_by(CHUNK_LEN).map(|first| {
        let cells = first..histogram.num_cells().min(first + CHUNK_LEN);
        let mut coordinates = vec![0u8; cells.len() * packed_len];
        for (cell, packed) in cells.clone().zip(coordinates.chunks_exact_mut(packed_len)) {
            let bins = histogram.bins_of(cell).into_iter().zip(&widths);
            let bits = bins.flat_map(|(bin, &width)| (0..width).map(move |place| bin >> place & 1));
            bits.enumerate().for_each(|(idx, bit)| packed[idx / 8] |= (bit as u8) << (idx % 8));
        }
        // Each chunk's arrays have room for all the cells that it may yet get.
        let array = |class, sums: &[f64]| {
            let mut array = Instance::new(class, Body::None);
            let padded = sums[cells.clone()].iter().copied().chain(std::iter::repeat(0.0));
            array.set("fArray", padded.take(CHUNK_LEN).collect::<Vec<_>>());
            array
        };
        let mut chunk = Instance::new("THnSparseArrayChunk", Body::None);
        chunk.set("fSingleCoordinateSize", packed_len);
        chunk.set("fCoordinatesSize", coordinates.len());
        chunk.set(
            "fCoordinates",
            coordinates.iter().map(|&byte| f64::from(byte as i8)).collect::<Vec<_>>(),
        );
        chunk.set("fContent", array(array_class, &histogram.weights));
        if let Some(squares) = &histogram.squares {
            chunk.set("fSumw2", array("TArrayD", squares));
        }
        chunk
    });
    let chunks = Instance::of_items("TObjArray", chunks);
    object.set("fBinContent", chunks);
    object.set("fChunkSize", CHUNK_LEN);
    object.set("fFilledBins", histogram.num_cells());
}
