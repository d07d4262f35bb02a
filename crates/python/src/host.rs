//! Lets the frame have C++ compiled, and functions called, by `skirret._frame.host.Host`.

use std::collections::HashMap;
use std::sync::Arc;

use pyo3::prelude::*;
use pyo3::types::PyBytes;
use skirret_column::{Buffer, DType, Type, Values};
use skirret_frame::Flattened;
use skirret_frame::code::{
    self, Compiled, Effects, EntryLoop, Failure, Function, HostError, Refusal, Returned, Source,
};
use skirret_scan::Fingerprint;

use crate::arrays::Memory;
use crate::errors::invalid;
use crate::native::Native;
use crate::types;

/// Implements [`code::Host`] by calling the methods of a Python object.
pub(crate) struct Host(pub Py<PyAny>);

/// Python's answer to a compilation: a compile error, or its result.
#[derive(FromPyObject)]
enum Linked<T> {
    Refused { idx: usize, message: String },
    Done(T),
}

impl<T> Linked<T> {
    fn into_result(self) -> Result<T, Refusal> {
        match self {
            Self::Refused { idx, message } => Err(Refusal { idx, message }),
            Self::Done(done) => Ok(done),
        }
    }
}

/// The attributes of Python's `Step`.
#[derive(FromPyObject)]
struct Step {
    result: types::Type,
    type_name: String,
    address: Option<usize>,
    has_state: bool,
    may_write: bool,
    digest: Option<String>,
}

impl From<Step> for Compiled {
    fn from(Step { result, type_name, address, has_state, may_write, digest }: Step) -> Self {
        let dtypes = result.0.arrays().iter().map(|array| array.dtype).collect();
        #[allow(unsafe_code)]
        // SAFETY: The library says so itself, is never unloaded, and the linker keeps the types.
        let native = address.map(|address| unsafe { Native::new(address, dtypes, HashMap::new()) });
        Self {
            result: result.unless_opaque(),
            type_name,
            function: native.map(|native| Arc::new(native) as _),
            effects: Effects { has_state, may_write },
            fingerprint: digest.filter(|_| !has_state && !may_write).map(Fingerprint::of),
        }
    }
}

impl code::Host for Host {
    fn compile(&self, sources: &[Source]) -> Result<Result<Vec<Compiled>, Refusal>, HostError> {
        let sources = serde_json::to_string(sources)?;
        let ask = |py: Python| self.0.call_method1(py, "compile", (sources,))?.extract(py);
        let linked: Linked<Vec<Step>> = Python::attach(ask)?;
        Ok(linked.into_result().map(|steps| steps.into_iter().map(Compiled::from).collect()))
    }

    fn compile_loop(
        &self,
        entry_loop: &EntryLoop,
        sources: &[Source],
    ) -> Result<Result<Arc<dyn Function>, Refusal>, HostError> {
        let texts = (serde_json::to_string(entry_loop)?, serde_json::to_string(sources)?);
        let ask = |py: Python| self.0.call_method1(py, "compile_loop", texts)?.extract(py);
        let linked: Linked<usize> = Python::attach(ask)?;
        let dtypes = entry_loop.dtypes.clone();
        let foreign_cells = entry_loop.foreign_cells.clone();
        #[allow(unsafe_code)]
        // SAFETY: The loop has been generated from this description, and is never unloaded.
        let native = linked
            .into_result()
            .map(|address| unsafe { Native::new(address, dtypes, foreign_cells) });
        Ok(native.map(|native| Arc::new(native) as _))
    }

    fn function(&self, number: usize, arguments: &[Type]) -> Result<Compiled, HostError> {
        let arguments: Vec<_> = arguments.iter().cloned().map(types::Type).collect();
        let ask =
            |py: Python| self.0.call_method1(py, "function", (number, arguments))?.extract(py);
        let (result, callable): (types::Type, _) = Python::attach(ask)?;
        let function = Some(Arc::new(Callable(callable)) as _);
        Ok(Compiled {
            result: result.unless_opaque(),
            type_name: String::new(),
            function,
            effects: Effects::default(),
            fingerprint: None,
        })
    }
}

/// A Python function of a batch. It takes the number of rows and the flat arrays, and returns its
/// own arrays, each as a dtype's name and bytes.
struct Callable(Py<PyAny>);

impl Function for Callable {
    fn call(&self, num_rows: usize, arrays: &[Values]) -> Result<Returned, Failure> {
        let copy = |array: &Values| Memory(Values::new(array.dtype(), Buffer::from(array.bytes())));
        let copies: Vec<Memory> = arrays.iter().map(copy).collect();
        let values = |(name, bytes): (String, Bound<PyBytes>)| {
            let dtype = DType::from_numpy_name(&name)
                .ok_or_else(|| invalid(format!("no number is {name}")))?;
            Ok(Values::new(dtype, Buffer::from(bytes.as_bytes())))
        };
        let arrays = Python::attach(|py| {
            let returned: Vec<_> = self.0.bind(py).call1((num_rows, copies))?.extract()?;
            returned.into_iter().map(values).collect::<PyResult<_>>()
        });
        Ok(Returned {
            arrays: arrays.map_err(|error| Failure::Host(error.into()))?,
            ..Returned::default()
        })
    }
}
