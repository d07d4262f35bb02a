//! Calls the loops that users' C++ has been compiled into. `columns.hpp` has the other side.
#![allow(unsafe_code)]

use std::collections::{BTreeSet, HashMap};
use std::ffi::{CStr, c_char, c_void};

use skirret_column::{Buffer, DType, Values};
use skirret_frame::code::{Failure, ForeignCell, Function, Returned};

/// The argument of a compiled function: its input arrays, and callbacks for its results.
#[repr(C)]
struct Call<'a> {
    num_rows: usize,
    arrays: *const *mut u8,
    core: *mut Collector<'a>,
    give: unsafe extern "C" fn(&mut Collector, *const u8, usize),
    keep: extern "C" fn(&mut Collector, *mut c_void, unsafe extern "C" fn(*mut c_void)),
    fail: unsafe extern "C" fn(&mut Collector, usize, usize, *const c_char),
    change: extern "C" fn(&mut Collector, usize),
    compute: extern "C" fn(&mut Collector, usize, &mut bool) -> *const *mut u8,
}

/// Collects what C++ reports through the callbacks of a [`Call`].
struct Collector<'a> {
    arrays: Vec<Buffer<u8>>,
    objects: Option<Objects>,
    out_of_bounds: Vec<usize>,
    changed_arrays: BTreeSet<usize>,
    failure: Option<Failure>,
    foreign_cells: &'a HashMap<usize, ForeignCell>,
    /// The latest value of each foreign cell, kept alive for C++ to read.
    computed: HashMap<usize, Copies>,
}

/// Arrays that C++ may write to. Copying a batch costs less than checking each access.
struct Copies {
    buffers: Vec<Buffer<u8>>,
    addresses: Vec<*mut u8>,
}

impl Copies {
    fn of(arrays: &[Values]) -> Self {
        let mut buffers: Vec<Buffer<u8>> =
            arrays.iter().map(|array| array.bytes().into()).collect();
        Self { addresses: buffers.iter_mut().map(|buffer| buffer.as_mut_ptr()).collect(), buffers }
    }
}

fn typed(dtypes: &[DType], arrays: Vec<Buffer<u8>>) -> Vec<Values> {
    dtypes.iter().zip(arrays).map(|(&dtype, bytes)| Values::new(dtype, bytes)).collect()
}

/// The C++ objects that a call has made, and the function that frees them.
struct Objects(*mut c_void, unsafe extern "C" fn(*mut c_void));

impl Drop for Objects {
    fn drop(&mut self) {
        // SAFETY: The library handed over the two together, to be called once.
        unsafe { self.1(self.0) }
    }
}

/// Receives a copy of one array: a result, or an argument of a foreign cell.
unsafe extern "C" fn give(collector: &mut Collector, array: *const u8, num_bytes: usize) {
    // SAFETY: An `RVec` has that many bytes there, and its address is never null.
    collector.arrays.push(unsafe { std::slice::from_raw_parts(array, num_bytes) }.into());
}

/// Takes ownership of the objects that the results point to.
extern "C" fn keep(
    collector: &mut Collector,
    objects: *mut c_void,
    release: unsafe extern "C" fn(*mut c_void),
) {
    collector.objects = Some(Objects(objects, release));
}

/// Records a failure in a row. A null `message` means an index out of range.
unsafe extern "C" fn fail(
    collector: &mut Collector,
    row: usize,
    cell_idx: usize,
    message: *const c_char,
) {
    if message.is_null() {
        return collector.out_of_bounds.push(row);
    }
    // SAFETY: The caller frees the string once this returns.
    let read_message = || unsafe { CStr::from_ptr(message) }.to_string_lossy().into_owned();
    // If a foreign cell has failed, that is the cause.
    collector.failure = Some(match collector.failure.take() {
        Some(Failure::Host(cause)) => Failure::Host(cause),
        Some(Failure::At { cause, .. }) => Failure::At { row, cell_idx, cause },
        None => Failure::At { row, cell_idx, cause: read_message() },
    });
}

/// Evaluates a foreign cell on the arrays just received. Returns its arrays, or null if it fails.
extern "C" fn compute(
    collector: &mut Collector,
    cell_idx: usize,
    is_in_bounds: &mut bool,
) -> *const *mut u8 {
    let cell = &collector.foreign_cells[&cell_idx];
    match cell.function.call(1, &typed(&cell.dtypes, std::mem::take(&mut collector.arrays))) {
        Ok(returned) => {
            *is_in_bounds = returned.out_of_bounds.is_empty();
            let entry =
                collector.computed.entry(cell_idx).insert_entry(Copies::of(&returned.arrays));
            entry.get().addresses.as_ptr()
        }
        Err(failure) => {
            collector.failure = Some(failure);
            std::ptr::null()
        }
    }
}

/// Records that the code has changed an argument array.
extern "C" fn change(collector: &mut Collector, array_idx: usize) {
    collector.changed_arrays.insert(array_idx);
}

/// A compiled C++ function, with the types of the arrays that it returns.
pub(crate) struct Native {
    run: unsafe extern "C" fn(&Call),
    dtypes: Vec<DType>,
    foreign_cells: HashMap<usize, ForeignCell>,
}

impl Native {
    /// Wraps the function at `address`.
    ///
    /// # Safety
    ///
    /// `address` is that of a step or an entry loop which returns arrays of these types, in a
    /// library that stays loaded. It is called only on arrays of the types that it was compiled
    /// for.
    pub(crate) unsafe fn new(
        address: usize,
        dtypes: Vec<DType>,
        foreign_cells: HashMap<usize, ForeignCell>,
    ) -> Self {
        // SAFETY: The caller guarantees that this is the address of such a function.
        let run = unsafe { std::mem::transmute::<usize, unsafe extern "C" fn(&Call)>(address) };
        Self { run, dtypes, foreign_cells }
    }
}

impl Function for Native {
    fn call(&self, num_rows: usize, arrays: &[Values]) -> Result<Returned, Failure> {
        let copies = Copies::of(arrays);
        let mut collector = Collector {
            arrays: Vec::new(),
            objects: None,
            out_of_bounds: Vec::new(),
            changed_arrays: BTreeSet::new(),
            failure: None,
            foreign_cells: &self.foreign_cells,
            computed: HashMap::new(),
        };
        let addresses = copies.addresses.as_ptr();
        let core = &raw mut collector;
        let call = Call { num_rows, arrays: addresses, core, give, keep, fail, change, compute };
        // SAFETY: The arrays fit, as `new` requires, and the runtime's guard lets no exception out.
        unsafe { (self.run)(&call) };
        let differs = |&idx: &usize| *copies.buffers[idx] != *arrays[idx].bytes();
        collector.changed_arrays.extend((0..arrays.len()).filter(differs));
        let Collector { arrays, objects, out_of_bounds, changed_arrays, failure, .. } = collector;
        failure.map_or(Ok(()), Err).map(|()| Returned {
            arrays: typed(&self.dtypes, arrays),
            out_of_bounds,
            changed_arrays,
            // An object may hold a view of the copies.
            objects: objects.map(|objects| Box::new((objects, copies)) as _),
        })
    }
}
