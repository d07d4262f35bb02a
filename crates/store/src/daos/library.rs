//! Safe wrappers for the few functions of `libdaos` that a cache needs, loaded at run time.

#![allow(unsafe_code)]

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::marker::PhantomData;
use std::ptr::{null, null_mut};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::Duration;
use std::{io, process};

use super::call::{Call, Code, Cursor, KEYS_PER_PAGE, KeyDescriptor, PoolInfo, Verb};

const FILE_NAME: &str = "libdaos.so.2";
const KV_HASHED: c_int = 8;
const ONE_SHARD: u16 = 1 << 5;
const IF_ABSENT: u64 = 1 << 1;
const IF_PRESENT: u64 = 1 << 3;
const NO_TRANSACTION: Handle = Handle(0);

/// `daos_handle_t`: an open pool, container, object or event queue.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub(super) struct Handle(u64);

/// `daos_obj_id_t`
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub(super) struct ObjectId {
    pub number: u64,
    /// The object class, which says how the object is spread over the pool's targets.
    pub class: u64,
}

/// `daos_event_t`: the return code, and private state.
#[repr(C)]
#[derive(Default)]
struct Event(c_int, [u64; 21]);

/// `d_iov_t`: a pointer, a capacity and a length.
#[repr(C)]
struct Buffer(*mut u8, usize, usize);

/// `d_sg_list_t`: the number of buffers, how many were filled, and a pointer to the first.
#[repr(C)]
struct Buffers(u32, u32, *mut Buffer);

type CText = *const c_char;
type Unused = *mut c_void;

macro_rules! functions {
    ($($name:ident($($argument:ty),*) -> $result:ty;)*) => {
        /// The function pointers of a loaded `libdaos`.
        pub(super) struct Library {
            $($name: unsafe extern "C" fn($($argument),*) -> $result,)*
            /// Missing before DAOS 2.6.4.
            daos_reinit: Option<unsafe extern "C" fn() -> Code>,
        }

        fn load() -> Result<Library, libloading::Error> {
            // SAFETY: the signatures are those of the version in the file's name. It stays loaded.
            unsafe {
                let file = Box::leak(Box::new(libloading::Library::new(FILE_NAME)?));
                let daos_reinit = file.get("daos_reinit").ok().map(|symbol| *symbol);
                Ok(Library { $($name: *file.get(stringify!($name))?,)* daos_reinit })
            }
        }
    };
}

functions! {
    d_errdesc(Code) -> CText;
    daos_init() -> Code;
    daos_pool_connect2(CText, CText, c_uint, *mut Handle, Unused, Unused) -> Code;
    daos_pool_query(Handle, Unused, *mut PoolInfo, Unused, *mut Event) -> Code;
    daos_cont_create_with_label(Handle, CText, Unused, Unused, Unused) -> Code;
    daos_cont_open2(Handle, CText, c_uint, *mut Handle, Unused, Unused) -> Code;
    daos_obj_generate_oid2(Handle, *mut ObjectId, c_int, u32, u16, u32) -> Code;
    daos_kv_open(Handle, ObjectId, c_uint, *mut Handle, Unused) -> Code;
    daos_kv_get(Handle, Handle, u64, CText, *mut usize, *mut u8, *mut Event) -> Code;
    daos_kv_put(Handle, Handle, u64, CText, usize, *const u8, *mut Event) -> Code;
    daos_kv_remove(Handle, Handle, u64, CText, *mut Event) -> Code;
    daos_kv_list(Handle, Handle, *mut u32, *mut KeyDescriptor, *mut Buffers, *mut Cursor, *mut Event) -> Code;
    daos_eq_create(*mut Handle) -> Code;
    daos_eq_poll(Handle, c_int, i64, c_uint, *mut *mut Event) -> c_int;
    daos_event_init(*mut Event, Handle, Unused) -> Code;
    daos_event_fini(*mut Event) -> Code;
}

/// An access mode. The values are the flags for pools and containers; objects take them shifted
/// left by one.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Mode {
    Read = 1,
    Write = 2,
}

fn handle_from(call: impl FnOnce(&mut Handle) -> Code) -> Result<Handle, Code> {
    let mut handle = Handle::default();
    call(&mut handle).check().map(|()| handle)
}

/// The blocking calls. The library validates handles, so a stale one is an ordinary error.
impl Library {
    pub(super) fn get() -> io::Result<&'static Self> {
        static LIBRARY: OnceLock<Result<Library, String>> = OnceLock::new();
        let explain = |error: libloading::Error| {
            let cause = std::error::Error::source(&error).unwrap_or(&error);
            format!("it needs DAOS's client library, {FILE_NAME}, which did not load: {cause}")
        };
        LIBRARY
            .get_or_init(|| load().map_err(explain))
            .as_ref()
            .map_err(|why| io::Error::other(&**why))
    }

    pub(super) fn describe(&self, code: Code) -> String {
        // SAFETY: it returns a static string for any code.
        unsafe { CStr::from_ptr((self.d_errdesc)(code)) }.to_string_lossy().into()
    }

    /// Initialises the library once per process, and again after a fork. Not thread-safe.
    pub(super) fn start(&self) -> Result<(), Code> {
        static STARTED_IN: AtomicU32 = AtomicU32::new(0);
        let start = match STARTED_IN.load(Relaxed) {
            0 => self.daos_init,
            process if process == process::id() => return Ok(()),
            _parent => self.daos_reinit.ok_or(Code::NOT_IMPLEMENTED)?,
        };
        // SAFETY: it takes no arguments.
        unsafe { start() }.check().map(|()| STARTED_IN.store(process::id(), Relaxed))
    }

    pub(super) fn connect(&self, pool: &CStr, mode: Mode) -> Result<Handle, Code> {
        // SAFETY: here and below, the pointees outlive the blocking call, and null is allowed.
        handle_from(|handle| unsafe {
            (self.daos_pool_connect2)(
                pool.as_ptr(),
                null(),
                mode as _,
                handle,
                null_mut(),
                null_mut(),
            )
        })
    }

    pub(super) fn create(&self, pool: Handle, label: &CStr) -> Code {
        // SAFETY: as above.
        unsafe {
            (self.daos_cont_create_with_label)(
                pool,
                label.as_ptr(),
                null_mut(),
                null_mut(),
                null_mut(),
            )
        }
    }

    pub(super) fn open(&self, pool: Handle, container: &CStr, mode: Mode) -> Result<Handle, Code> {
        // SAFETY: as above.
        handle_from(|handle| unsafe {
            (self.daos_cont_open2)(
                pool,
                container.as_ptr(),
                mode as _,
                handle,
                null_mut(),
                null_mut(),
            )
        })
    }

    /// Returns the object class of a key-value object with the container's redundancy.
    pub(super) fn class(&self, container: Handle, is_spread: bool) -> Result<u64, Code> {
        let mut id = ObjectId::default();
        let hints = if is_spread { 0 } else { ONE_SHARD };
        // SAFETY: as above.
        let code =
            unsafe { (self.daos_obj_generate_oid2)(container, &mut id, KV_HASHED, 0, hints, 0) };
        code.check().map(|()| id.class)
    }

    pub(super) fn object(
        &self,
        container: Handle,
        id: ObjectId,
        mode: Mode,
    ) -> Result<Handle, Code> {
        // SAFETY: as above.
        handle_from(|handle| unsafe {
            (self.daos_kv_open)(container, id, (mode as c_uint) << 1, handle, null_mut())
        })
    }

    pub(super) fn number(&self, object: Handle, key: &CStr) -> Result<u64, Code> {
        let mut bytes = [0; 8];
        let key = key.as_ptr();
        // SAFETY: as above.
        let code = unsafe {
            (self.daos_kv_get)(
                object,
                NO_TRANSACTION,
                IF_PRESENT,
                key,
                &mut 8,
                bytes.as_mut_ptr(),
                null_mut(),
            )
        };
        code.check().map(|()| u64::from_le_bytes(bytes))
    }

    pub(super) fn insert_number(&self, object: Handle, key: &CStr, number: u64) -> Code {
        let bytes = number.to_le_bytes();
        let key = key.as_ptr();
        // SAFETY: as above.
        unsafe {
            (self.daos_kv_put)(
                object,
                NO_TRANSACTION,
                IF_ABSENT,
                key,
                8,
                bytes.as_ptr(),
                null_mut(),
            )
        }
    }
}

/// Everything that the library may touch while a call runs. The event comes first, so that its
/// address is the struct's.
#[repr(C)]
struct InFlight<T> {
    event: Event,
    buffer: Buffer,
    buffers: Buffers,
    call: Call,
    tag: T,
}

/// An event queue of asynchronous calls, each with a tag. Calls cannot be cancelled, so each is
/// freed only when the library returns it, and the queue is never destroyed.
pub(super) struct Queue<T>(&'static Library, Handle, PhantomData<*mut T>);

impl<T> Queue<T> {
    pub(super) fn new(library: &'static Library) -> Result<Self, Code> {
        // SAFETY: it writes just the handle.
        let handle = handle_from(|handle| unsafe { (library.daos_eq_create)(handle) })?;
        Ok(Self(library, handle, PhantomData))
    }

    /// Starts `call` on an object, or for [`Verb::Space`] on a pool. Returns the call if it fails
    /// to start.
    pub(super) fn start(&self, target: Handle, mut call: Call, tag: T) -> Option<(Call, T)> {
        let Self(library, queue, _) = self;
        let bytes = call.bytes.as_mut_ptr();
        let buffer = Buffer(bytes, call.bytes.capacity(), 0);
        let buffers = Buffers(1, 0, null_mut());
        let in_flight = InFlight { event: Event::default(), buffer, buffers, call, tag };
        let in_flight = Box::into_raw(Box::new(in_flight));
        // SAFETY: the pointers are into `in_flight` and what it owns, which nothing moves, reads or
        // frees until `finish`. The lengths are those of the buffers.
        unsafe {
            let event = in_flight.cast();
            let InFlight { buffer, buffers, call, .. } = &mut *in_flight;
            let key = call.key.as_ptr();
            let capacity = buffer.1;
            let transaction = NO_TRANSACTION;
            let mut code = (library.daos_event_init)(event, *queue, null_mut());
            if code == Code::SUCCESS {
                code = match &mut call.verb {
                    Verb::Get { size } => {
                        *size = capacity;
                        let out = if capacity == 0 { null_mut() } else { bytes };
                        (library.daos_kv_get)(
                            target,
                            transaction,
                            IF_PRESENT,
                            key,
                            size,
                            out,
                            event,
                        )
                    }
                    Verb::Put => (library.daos_kv_put)(
                        target,
                        transaction,
                        0,
                        key,
                        call.bytes.len(),
                        bytes,
                        event,
                    ),
                    Verb::Remove => (library.daos_kv_remove)(target, transaction, 0, key, event),
                    Verb::List(page) => {
                        page.count = KEYS_PER_PAGE as u32;
                        buffers.2 = buffer;
                        let count = &mut page.count;
                        let keys = page.keys.as_mut_ptr();
                        (library.daos_kv_list)(
                            target,
                            transaction,
                            count,
                            keys,
                            buffers,
                            &mut page.cursor,
                            event,
                        )
                    }
                    Verb::Space(info) => (library.daos_pool_query)(
                        target,
                        null_mut(),
                        &mut **info,
                        null_mut(),
                        event,
                    ),
                };
            }
            (code != Code::SUCCESS).then(|| self.finish(event, code))
        }
    }

    /// Waits up to `timeout` for a call to end, and returns all that have ended.
    pub(super) fn poll(&self, timeout: Duration) -> Vec<(Call, T)> {
        let mut events = [null_mut(); 64];
        let micros = timeout.as_micros() as i64;
        // SAFETY: `events` has 64 slots. Each event comes from `start`, and is returned once.
        unsafe {
            let count = (self.0.daos_eq_poll)(self.1, 1, micros, 64, events.as_mut_ptr());
            let ended = events.iter().take(count.max(0) as usize);
            ended.map(|&event| self.finish(event, Code((*event).0))).collect()
        }
    }

    /// Takes back the ownership of a call that has ended.
    ///
    /// # Safety
    /// `event` must belong to an `InFlight` that the library has finished with.
    unsafe fn finish(&self, event: *mut Event, code: Code) -> (Call, T) {
        // SAFETY: the box is ours again. A get that fits has initialised `size` bytes.
        unsafe {
            (self.0.daos_event_fini)(event);
            let InFlight { mut call, tag, .. } = *Box::from_raw(event.cast::<InFlight<T>>());
            if let Verb::Get { size } = call.verb
                && code == Code::SUCCESS
                && size <= call.bytes.capacity()
            {
                call.bytes.set_len(size);
            }
            call.code = code;
            (call, tag)
        }
    }
}
