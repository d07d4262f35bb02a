//! Lets the frame have C++ compiled, and functions called, by `skirret._frame.host.Host`.

use std::sync::Arc;

use pyo3::prelude::*;
use pyo3::types::PyBytes;
use skirret_column::{Buffer, DType, Type, Values};
use skirret_frame::Flattened;
use skirret_frame::code::{
    self, Compiled, Failure, Function, HostError, Refusal, Returned, Source,
};

use crate::arrays::Memory;
use crate::errors::invalid;
use crate::native::Native;
use crate::types;

pub(crate) struct Host(pub Py<PyAny>);

#[derive(FromPyObject)]
enum Linked {
    Refused { expression_idx: usize, message: String },
    Steps(Vec<Step>),
}

/// The attributes of Python's `Step`.
#[derive(FromPyObject)]
struct Step {
    result: types::Type,
    type_name: String,
    address: Option<usize>,
    state: Vec<String>,
}

impl code::Host for Host {
    fn compile(&self, sources: &[Source]) -> Result<Result<Vec<Compiled>, Refusal>, HostError> {
        let sources = serde_json::to_string(sources)?;
        let ask = |py: Python| self.0.call_method1(py, "compile", (sources,))?.extract(py);
        let steps = match Python::attach(ask)? {
            Linked::Refused { expression_idx: source_idx, message } => {
                return Ok(Err(Refusal { source_idx, message }));
            }
            Linked::Steps(steps) => steps,
        };
        let compiled = |Step { result, type_name, address, state }| {
            let result = result.unless_opaque();
            let dtypes = result
                .as_ref()
                .unwrap_or(&Type::Opaque(0))
                .arrays()
                .iter()
                .map(|array| array.dtype)
                .collect();
            #[allow(unsafe_code)]
            // SAFETY: The library says so itself, is never unloaded, and the linker keeps the types.
            let function =
                address.map(|address| Arc::new(unsafe { Native::new(address, dtypes) }) as _);
            Compiled { result, type_name, function, state }
        };
        Ok(Ok(steps.into_iter().map(compiled).collect()))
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
            state: Vec::new(),
        })
    }
}

/// It takes the number of rows and the flat arrays, and gives each of its own as a type and bytes.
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
            let given: Vec<_> = self.0.bind(py).call1((num_rows, copies))?.extract()?;
            given.into_iter().map(values).collect::<PyResult<_>>()
        });
        Ok(Returned {
            arrays: arrays.map_err(|error| Failure::Host(error.into()))?,
            ..Returned::default()
        })
    }
}
