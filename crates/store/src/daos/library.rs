//! The few functions of `libdaos` that a cache needs, found at run time and made safe to call.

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

#[repr(C)]
#[derive(Clone, Copy, Default)]
pub(super) struct Handle(u64);

#[repr(C)]
#[derive(Clone, Copy, Default)]
pub(super) struct ObjectId {
    pub number: u64,
    /// Says how the object is spread over the pool's targets.
    pub class: u64,
}

#[repr(C)]
#[derive(Default)]
struct Event(c_int, [u64; 21]);

/// A start, a capacity and a length.
#[repr(C)]
struct Buffer(*mut u8, usize, usize);

/// How many there are, how many were filled, and the first.
#[repr(C)]
struct Buffers(u32, u32, *mut Buffer);

type Text = *const c_char;
type Unused = *mut c_void;

macro_rules! functions {
    ($($name:ident($($argument:ty),*) -> $result:ty;)*) => {
        pub(super) struct Library {
            $($name: unsafe extern "C" fn($($argument),*) -> $result,)*
            /// Since DAOS 2.6.4.
            daos_reinit: Option<unsafe extern "C" fn() -> Code>,
        }

        fn load() -> Result<Library, libloading::Error> {
            // SAFETY: the signatures are those of the version in the file's name. It stays loaded.
            unsafe {
                let file = Box::leak(Box::new(libloading::Library::new(FILE_NAME)?));
                let daos_reinit = file.get("daos_reinit").ok().map(|found| *found);
                Ok(Library { $($name: *file.get(stringify!($name))?,)* daos_reinit })
            }
        }
    };
}

functions! {
    d_errdesc(Code) -> Text;
    daos_init() -> Code;
    daos_pool_connect2(Text, Text, c_uint, *mut Handle, Unused, Unused) -> Code;
    daos_pool_query(Handle, Unused, *mut PoolInfo, Unused, *mut Event) -> Code;
    daos_cont_create_with_label(Handle, Text, Unused, Unused, Unused) -> Code;
    daos_cont_open2(Handle, Text, c_uint, *mut Handle, Unused, Unused) -> Code;
    daos_obj_generate_oid2(Handle, *mut ObjectId, c_int, u32, u16, u32) -> Code;
    daos_kv_open(Handle, ObjectId, c_uint, *mut Handle, Unused) -> Code;
    daos_kv_get(Handle, Handle, u64, Text, *mut usize, *mut u8, *mut Event) -> Code;
    daos_kv_put(Handle, Handle, u64, Text, usize, *const u8, *mut Event) -> Code;
    daos_kv_remove(Handle, Handle, u64, Text, *mut Event) -> Code;
    daos_kv_list(Handle, Handle, *mut u32, *mut KeyDescriptor, *mut Buffers, *mut Cursor, *mut Event) -> Code;
    daos_eq_create(*mut Handle) -> Code;
    daos_eq_poll(Handle, c_int, i64, c_uint, *mut *mut Event) -> c_int;
    daos_event_init(*mut Event, Handle, Unused) -> Code;
    daos_event_fini(*mut Event) -> Code;
}

/// The values are the bits for pools and containers. Those for objects are one higher.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Mode {
    Read = 1,
    Write = 2,
}

fn handle_from(call: impl FnOnce(&mut Handle) -> Code) -> Result<Handle, Code> {
    let mut handle = Handle::default();
    call(&mut handle).check().map(|()| handle)
}

/// These block. The library looks handles up, so a stale one is an error like any other.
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
        // SAFETY: any number has a static text.
        unsafe { CStr::from_ptr((self.d_errdesc)(code)) }.to_string_lossy().into()
    }

    /// Not to be called by two threads at once.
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
        // SAFETY: here and below, what is pointed to outlives a blocking call, and null is allowed.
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

    /// That of a key-value object with the container's redundancy.
    pub(super) fn class(&self, container: Handle, is_spread: bool) -> Result<u64, Code> {
        let (mut id, hints) = (ObjectId::default(), if is_spread { 0 } else { ONE_SHARD });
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
        let (mut bytes, key) = ([0; 8], key.as_ptr());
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
        let (bytes, key) = (number.to_le_bytes(), key.as_ptr());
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

/// All that the library may touch while a call runs. The event is first, so its address is this's.
#[repr(C)]
struct Flight<T> {
    event: Event,
    buffer: Buffer,
    buffers: Buffers,
    call: Call,
    tag: T,
}

/// Calls in flight. None can be cancelled, so each is freed only when the library gives it back,
/// and the queue never is.
pub(super) struct Queue<T>(&'static Library, Handle, PhantomData<*mut T>);

impl<T> Queue<T> {
    pub(super) fn new(library: &'static Library) -> Result<Self, Code> {
        // SAFETY: it writes just the handle.
        let handle = handle_from(|handle| unsafe { (library.daos_eq_create)(handle) })?;
        Ok(Self(library, handle, PhantomData))
    }

    /// `target` is an object, or for [`Verb::Space`] a pool. A call that cannot start comes back.
    pub(super) fn start(&self, target: Handle, mut call: Call, tag: T) -> Option<(Call, T)> {
        let (Self(library, queue, _), bytes) = (self, call.bytes.as_mut_ptr());
        let buffer = Buffer(bytes, call.bytes.capacity(), 0);
        let buffers = Buffers(1, 0, null_mut());
        let flight = Flight { event: Event::default(), buffer, buffers, call, tag };
        let flight = Box::into_raw(Box::new(flight));
        // SAFETY: the pointers are into `flight` and what it owns, which nothing moves, reads or
        // frees until `land`. The lengths are those of the buffers.
        unsafe {
            let (event, Flight { buffer, buffers, call, .. }) = (flight.cast(), &mut *flight);
            let (key, room, none) = (call.key.as_ptr(), buffer.1, NO_TRANSACTION);
            let mut code = (library.daos_event_init)(event, *queue, null_mut());
            if code == Code::SUCCESS {
                code = match &mut call.verb {
                    Verb::Get { size } => {
                        *size = room;
                        let out = if room == 0 { null_mut() } else { bytes };
                        (library.daos_kv_get)(target, none, IF_PRESENT, key, size, out, event)
                    }
                    Verb::Put => {
                        (library.daos_kv_put)(target, none, 0, key, call.bytes.len(), bytes, event)
                    }
                    Verb::Remove => (library.daos_kv_remove)(target, none, 0, key, event),
                    Verb::List(page) => {
                        (page.count, buffers.2) = (KEYS_PER_PAGE as u32, buffer);
                        let (count, keys) = (&mut page.count, page.keys.as_mut_ptr());
                        (library.daos_kv_list)(
                            target,
                            none,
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
            (code != Code::SUCCESS).then(|| self.land(event, code))
        }
    }

    /// Those that end within `patience`; it returns with the first.
    pub(super) fn poll(&self, patience: Duration) -> Vec<(Call, T)> {
        let (mut events, micros) = ([null_mut(); 64], patience.as_micros() as i64);
        // SAFETY: there is room for so many. Each was started above, and is given out once.
        unsafe {
            let count = (self.0.daos_eq_poll)(self.1, 1, micros, 64, events.as_mut_ptr());
            let ended = events.iter().take(count.max(0) as usize);
            ended.map(|&event| self.land(event, Code((*event).0))).collect()
        }
    }

    /// # Safety
    /// `event` is that of a flight which the library has finished with.
    unsafe fn land(&self, event: *mut Event, code: Code) -> (Call, T) {
        // SAFETY: the box is ours again. A get that fits has filled so many bytes.
        unsafe {
            (self.0.daos_event_fini)(event);
            let Flight { mut call, tag, .. } = *Box::from_raw(event.cast::<Flight<T>>());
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
