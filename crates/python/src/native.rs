//! Calls the loops that users' C++ has been compiled into. `columns.hpp` has the other side.
#![allow(unsafe_code)]

use std::collections::BTreeSet;
use std::ffi::{CStr, c_char, c_void};
use std::sync::atomic::AtomicUsize;

use skirret_column::{Buffer, DType, Values};
use skirret_frame::code::{Failure, Function, Returned};

/// Where compiled code finds Python's function for reading histograms. See `directories.hpp`.
#[unsafe(export_name = "skirret_find")]
static FIND: AtomicUsize = AtomicUsize::new(0);

#[repr(C)]
struct Call {
    num_rows: usize,
    arrays: *const *mut u8,
    core: *mut Collector,
    give: unsafe extern "C" fn(&mut Collector, *const u8, usize),
    keep: extern "C" fn(&mut Collector, *mut c_void, unsafe extern "C" fn(*mut c_void)),
    fail: unsafe extern "C" fn(&mut Collector, usize, *const c_char),
    change: extern "C" fn(&mut Collector, usize),
}

#[derive(Default)]
struct Collector {
    arrays: Vec<Buffer<u8>>,
    objects: Option<Objects>,
    out_of_bounds: Vec<usize>,
    changed_arrays: BTreeSet<usize>,
    failure: Option<Failure>,
}

struct Objects(*mut c_void, unsafe extern "C" fn(*mut c_void));

impl Drop for Objects {
    fn drop(&mut self) {
        // SAFETY: The library handed over the two together, to be called once.
        unsafe { self.1(self.0) }
    }
}

unsafe extern "C" fn give(collector: &mut Collector, array: *const u8, num_bytes: usize) {
    // SAFETY: An `RVec` has that many bytes there, and its address is never null.
    collector.arrays.push(unsafe { std::slice::from_raw_parts(array, num_bytes) }.into());
}

extern "C" fn keep(
    collector: &mut Collector,
    objects: *mut c_void,
    release: unsafe extern "C" fn(*mut c_void),
) {
    collector.objects = Some(Objects(objects, release));
}

unsafe extern "C" fn fail(collector: &mut Collector, row: usize, message: *const c_char) {
    if message.is_null() {
        return collector.out_of_bounds.push(row);
    }
    // SAFETY: It is that of a `std::string` which lives until this returns.
    let cause = unsafe { CStr::from_ptr(message) }.to_string_lossy().into_owned();
    collector.failure = Some(Failure::At { row, cause });
}

extern "C" fn change(collector: &mut Collector, array_idx: usize) {
    collector.changed_arrays.insert(array_idx);
}

pub(crate) struct Native {
    run: unsafe extern "C" fn(&Call),
    dtypes: Vec<DType>,
}

impl Native {
    /// # Safety
    ///
    /// `address` is the `run` of a `Step` whose result has arrays of these types, in a library that
    /// stays loaded. It is called only on arrays of the types that it was compiled for.
    pub(crate) unsafe fn new(address: usize, dtypes: Vec<DType>) -> Self {
        // SAFETY: As above.
        let run = unsafe { std::mem::transmute::<usize, unsafe extern "C" fn(&Call)>(address) };
        Self { run, dtypes }
    }
}

impl Function for Native {
    fn call(&self, num_rows: usize, arrays: &[Values]) -> Result<Returned, Failure> {
        // Code may write to its arguments. Copying a batch costs less than checking each access.
        let mut copies: Vec<Buffer<u8>> = arrays.iter().map(|array| array.bytes().into()).collect();
        let addresses: Vec<*mut u8> = copies.iter_mut().map(|copy| copy.as_mut_ptr()).collect();
        let mut collector = Collector::default();
        let call = Call {
            num_rows,
            arrays: addresses.as_ptr(),
            core: &raw mut collector,
            give,
            keep,
            fail,
            change,
        };
        // SAFETY: The arrays fit, as `new` was promised, and `guarded` lets no exception out.
        unsafe { (self.run)(&call) };
        let differs = |&idx: &usize| *copies[idx] != *arrays[idx].bytes();
        collector.changed_arrays.extend((0..arrays.len()).filter(differs));
        let Collector { arrays, objects, out_of_bounds, changed_arrays, failure } = collector;
        let typed = |(&dtype, bytes)| Values::new(dtype, bytes);
        failure.map_or(Ok(()), Err).map(|()| Returned {
            arrays: self.dtypes.iter().zip(arrays).map(typed).collect(),
            out_of_bounds,
            changed_arrays,
            // An object may hold a view of the copies.
            objects: objects.map(|objects| Box::new((objects, copies)) as _),
        })
    }
}
