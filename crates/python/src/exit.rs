//! Actions that depend on the process's exit status, which Python's `atexit` handlers cannot see.
#![allow(unsafe_code)]

use std::ffi::{c_int, c_void};
use std::path::PathBuf;
use std::sync::{Mutex, Once};

use pyo3::prelude::*;

unsafe extern "C" {
    #[cfg(target_env = "gnu")]
    fn on_exit(handler: extern "C" fn(c_int, *mut c_void), argument: *mut c_void) -> c_int;
    safe fn exit(status: c_int) -> !;
}

/// Something to do when the process exits.
enum Step {
    Rename { from: PathBuf, to: PathBuf, note: String },
    Fail,
}

/// The registered steps, each with the id of its process, since a fork inherits them.
static STEPS: Mutex<Vec<(u32, Step)>> = Mutex::new(Vec::new());

/// Renames a file if the process ends with success. Otherwise it prints the note.
#[pyfunction]
pub(crate) fn rename_on_success(from: PathBuf, to: PathBuf, note: String) {
    add(Step::Rename { from, to, note });
}

/// Makes the process exit with a failure.
#[pyfunction]
pub(crate) fn fail_at_exit() {
    add(Step::Fail);
}

/// Takes a step at once, as if the process had succeeded, since only glibc tells the status.
#[cfg(not(target_env = "gnu"))]
fn add(step: Step) {
    take(step, 0);
}

#[cfg(target_env = "gnu")]
fn add(step: Step) {
    static REGISTERED: Once = Once::new();
    // SAFETY: the handler ignores its argument, and Python never unloads an extension.
    REGISTERED.call_once(|| _ = unsafe { on_exit(take_steps, std::ptr::null_mut()) });
    if let Ok(mut steps) = STEPS.lock() {
        steps.push((std::process::id(), step));
    }
}

#[cfg(target_env = "gnu")]
extern "C" fn take_steps(status: c_int, _: *mut c_void) {
    let steps = STEPS.lock().map(|mut steps| std::mem::take(&mut *steps)).unwrap_or_default();
    let of_this_process = steps.into_iter().filter(|&(process, _)| process == std::process::id());
    let failures =
        of_this_process.map(|(_, step)| take(step, status)).filter(|succeeded| !succeeded).count();
    if failures > 0 && status == 0 {
        // glibc lets a handler call it again: the other handlers still run, with the new status.
        exit(1);
    }
}

/// Takes a step, and returns whether the process may still end with success.
fn take(step: Step, status: c_int) -> bool {
    match step {
        Step::Rename { note, .. } if status != 0 => eprintln!("{note}"),
        Step::Rename { from, to, .. } => match std::fs::rename(&from, &to) {
            Ok(()) => return true,
            Err(cause) => eprintln!("skirret: cannot put {} in place: {cause}", from.display()),
        },
        Step::Fail => {}
    }
    false
}
