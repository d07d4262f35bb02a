//! Files that are being written.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::sync::Mutex;

use pyo3::prelude::*;
use pyo3::types::PyDict;
use skirret_column::{Field, Type};
use skirret_write::{Compression, Format, Mode, Recoding, TableCopy};

use crate::access::Access;
use crate::errors::{OrRaise, invalid, lock};
use crate::file::File;
use crate::monitor::{monitored, waiting};
use crate::{incoming, instance};

/// The attributes of Python's `Storage`.
#[derive(FromPyObject)]
pub(crate) struct Storage {
    compression: String,
    basket_bytes: Option<usize>,
    cluster_entries: Option<usize>,
    cluster_bytes: Option<usize>,
    stored_cluster_bytes: Option<usize>,
    page_bytes: Option<usize>,
    has_page_checksums: bool,
    shares_pages: bool,
}

impl Storage {
    pub(crate) fn on_threads(self, threads: usize) -> PyResult<skirret_write::Storage> {
        let usual = skirret_write::Storage::default();
        Ok(skirret_write::Storage {
            compression: parse_compression(&self.compression)?,
            threads,
            basket_bytes: self.basket_bytes,
            cluster_entries: self.cluster_entries,
            cluster_bytes: self.cluster_bytes,
            stored_cluster_bytes: self.stored_cluster_bytes.unwrap_or(usual.stored_cluster_bytes),
            page_bytes: self.page_bytes.unwrap_or(usual.page_bytes),
            has_page_checksums: self.has_page_checksums,
            shares_pages: self.shares_pages,
        })
    }
}

pub(crate) fn parse_compression(text: &str) -> PyResult<Compression> {
    text.parse().map_err(invalid)
}

/// The usual spelling of a compression.
#[pyfunction]
pub(crate) fn spell_compression(text: &str) -> PyResult<String> {
    parse_compression(text).map(|compression| compression.to_string())
}

pub(crate) fn format_named(name: &str) -> Format {
    if name == "ttree" { Format::TTree } else { Format::RNTuple }
}

fn recoding(compression: Option<&str>, threads: usize) -> PyResult<Recoding> {
    Ok(Recoding { compression: compression.map(parse_compression).transpose()?, threads })
}

/// Whether a table in some files can be copied without decoding it.
#[pyfunction]
pub(crate) fn can_copy(py: Python, table: CopiedTable) -> PyResult<bool> {
    waiting(py, || skirret_write::can_copy(&table.into()))?.or_raise()
}

/// The attributes of Python's `CopiedTable`.
#[derive(FromPyObject)]
pub(crate) struct CopiedTable {
    files: Vec<PathBuf>,
    access: Py<Access>,
    path: String,
    columns: Option<Vec<String>>,
}

impl From<CopiedTable> for TableCopy {
    fn from(CopiedTable { files, access, path, columns }: CopiedTable) -> Self {
        Self { files, fetcher: access.get().0.clone(), path, columns }
    }
}

/// The outcome of [`Output::copy_table`].
#[pyclass(frozen, get_all, module = "skirret._core")]
pub(crate) struct CopyOutcome {
    num_entries: u64,
    /// What the table had beside its columns that the copy lacks.
    lost_extras: Vec<&'static str>,
}

/// The attributes of Python's `ValidityBit`.
#[derive(FromPyObject)]
struct ValidityBit {
    mask: String,
    bit_idx: u32,
}

/// A file that is being written. It holds None once it is committed or discarded.
#[pyclass(frozen, module = "skirret._core")]
pub(crate) struct Output(Mutex<Option<skirret_write::Output>>);

impl Output {
    /// Runs `work` on the file, unless it is closed. The caller must not hold the GIL.
    pub(crate) fn with<T>(
        &self,
        work: impl FnOnce(&mut skirret_write::Output) -> skirret_write::Result<T>,
    ) -> PyResult<T> {
        work(lock(&self.0).as_mut().ok_or_else(closed)?).or_raise()
    }
}

fn closed() -> PyErr {
    invalid("the file is closed")
}

#[pymethods]
impl Output {
    #[new]
    #[pyo3(signature = (path, mode, compression, title = ""))]
    fn new(
        py: Python,
        path: PathBuf,
        mode: &str,
        compression: &str,
        title: &str,
    ) -> PyResult<Self> {
        let mode = match mode {
            "replace" => Mode::Replace,
            "add" => Mode::Add,
            _ => Mode::Refuse,
        };
        let compression = parse_compression(compression)?;
        let output = py.detach(|| skirret_write::Output::open(&path, mode, title, compression));
        Ok(Self(Mutex::new(Some(output.or_raise()?))))
    }

    fn contains(&self, py: Python, path: &str) -> PyResult<bool> {
        py.detach(|| self.with(|output| Ok(output.contains(path))))
    }

    #[pyo3(signature = (path, title = None))]
    fn make_directory(&self, py: Python, path: &str, title: Option<&str>) -> PyResult<()> {
        py.detach(|| self.with(|output| output.make_directory(path, title)))
    }

    fn remove(&self, py: Python, path: &str, cycle: u16) -> PyResult<()> {
        py.detach(|| {
            self.with(|output| {
                output.remove(path, cycle);
                Ok(())
            })
        })
    }

    fn add_object(&self, py: Python, path: &str, members: &Bound<PyDict>) -> PyResult<usize> {
        let object = instance::from_python(members)?;
        py.detach(|| self.with(|output| output.add_object(path, object)))
    }

    fn object<'py>(&self, py: Python<'py>, path: &str, cycle: u16) -> PyResult<Bound<'py, PyDict>> {
        instance::to_python(py, py.detach(|| self.with(|output| output.object(path, cycle)))?)
    }

    fn set_compression(&self, py: Python, compression: &str) -> PyResult<()> {
        let compression = parse_compression(compression)?;
        py.detach(|| {
            self.with(|output| {
                output.set_compression(compression);
                Ok(())
            })
        })
    }

    fn redirect(&self, py: Python, name: &str) {
        py.detach(|| lock(&self.0).iter_mut().for_each(|output| output.redirect(name)));
    }

    fn has_changed(&self, py: Python) -> PyResult<bool> {
        py.detach(|| self.with(|output| Ok(output.has_changed())))
    }

    fn save(&self, py: Python) -> PyResult<()> {
        py.detach(|| self.with(skirret_write::Output::save))
    }

    fn add_validity_bits(
        &self,
        py: Python,
        path: &str,
        bits: BTreeMap<String, ValidityBit>,
    ) -> PyResult<()> {
        let bits =
            bits.into_iter().map(|(column, bit)| (column, (bit.mask, bit.bit_idx))).collect();
        py.detach(|| self.with(|output| output.add_validity_bits(path, &bits)))
    }

    /// Starts a table whose columns have the types of these trees.
    fn start_table(
        &self,
        py: Python,
        path: &str,
        columns: Vec<(String, Bound<PyAny>)>,
        format: &str,
        storage: Storage,
        threads: usize,
    ) -> PyResult<()> {
        let field = |(name, tree)| Ok(Field::new(name, Type::of(&incoming::array(&tree)?)));
        let fields = columns.into_iter().map(field).collect::<PyResult<_>>()?;
        let format = format_named(format);
        let storage = storage.on_threads(threads)?;
        py.detach(|| {
            self.with(|output| output.start_table(path, "", fields, format, storage, None))
        })
    }

    fn extend_table(&self, py: Python, path: &str, trees: Vec<Bound<PyAny>>) -> PyResult<()> {
        let arrays: Vec<_> = trees.iter().map(incoming::array).collect::<PyResult<_>>()?;
        py.detach(|| self.with(|output| output.extend_table(path, &arrays)))
    }

    fn finish_table(&self, py: Python, path: &str) -> PyResult<u64> {
        py.detach(|| self.with(|output| output.finish_table(path)))
    }

    fn describe_classes_of(&self, py: Python, file: &File) -> PyResult<()> {
        waiting(py, || self.with(|output| output.describe_classes_of(&file.0)))?
    }

    fn copy_object(
        &self,
        py: Python,
        file: &File,
        path: &str,
        compression: Option<&str>,
    ) -> PyResult<()> {
        let recoding = recoding(compression, 1)?;
        waiting(py, || self.with(|output| output.copy_object(&file.0, path, recoding)))?
    }

    /// Copies a table from some files without decoding it, calling `report(fraction)` now and then.
    fn copy_table(
        &self,
        py: Python,
        table: CopiedTable,
        compression: Option<&str>,
        threads: usize,
        report: Py<PyAny>,
    ) -> PyResult<CopyOutcome> {
        let copy = table.into();
        let recoding = recoding(compression, threads)?;
        let (num_entries, lost_extras) = monitored(py, &report, |monitor| {
            self.with(|output| output.copy_table(&copy, recoding, monitor))
        })?;
        Ok(CopyOutcome { num_entries, lost_extras })
    }

    fn arrange(&self, py: Python, paths: Vec<String>) -> PyResult<()> {
        py.detach(|| {
            self.with(|output| {
                output.arrange(&paths);
                Ok(())
            })
        })
    }

    fn mark_incomplete(&self, py: Python) {
        py.detach(|| lock(&self.0).iter_mut().for_each(skirret_write::Output::mark_incomplete));
    }

    fn commit(&self, py: Python) -> PyResult<()> {
        py.detach(|| lock(&self.0).take().ok_or_else(closed)?.commit().or_raise())
    }

    fn discard(&self, py: Python) {
        py.detach(|| drop(lock(&self.0).take()));
    }
}

/// The sums of the objects that several files have at the same paths.
#[pyclass(frozen, module = "skirret._core")]
#[derive(Default)]
pub(crate) struct Merger(Mutex<skirret_write::Merger>);

#[pymethods]
impl Merger {
    #[new]
    fn new() -> Self {
        Self::default()
    }

    fn add(&self, py: Python, file: &File, paths: Vec<String>, threads: usize) -> PyResult<()> {
        waiting(py, || lock(&self.0).add(&file.0, paths, threads))?.or_raise()
    }

    fn failures(&self) -> HashMap<String, String> {
        lock(&self.0).failures()
    }

    fn write(&self, py: Python, path: &str, output: &Output) -> PyResult<()> {
        py.detach(|| output.with(|output| lock(&self.0).write(path, output)))
    }
}
