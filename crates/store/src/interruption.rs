//! Ctrl-C ends every wait for the network. Like the signal, that holds for the whole process.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};
use std::{io, panic, thread};

/// No wait for the network goes on for longer without a look at [`check`].
pub const POLL_INTERVAL: Duration = Duration::from_millis(100);
/// That of a main thread, for which the limits on nesting are set.
const STACK_BYTES: usize = 8 << 20;

static INTERRUPTIONS: AtomicUsize = AtomicUsize::new(0);
static MAY_WAIT: AtomicBool = AtomicBool::new(false);

/// Says that the process is going to use the network.
pub fn expect_waits() {
    MAY_WAIT.store(true, Relaxed);
}

pub fn check() -> io::Result<()> {
    match INTERRUPTIONS.load(Relaxed) {
        0 => Ok(()),
        _ => Err(io::Error::new(io::ErrorKind::ConnectionAborted, "it was interrupted")),
    }
}

pub(crate) fn sleep(duration: Duration) -> io::Result<()> {
    let end = Instant::now() + duration;
    while let Some(rest) = end.checked_duration_since(Instant::now()) {
        check()?;
        thread::sleep(rest.min(POLL_INTERVAL));
    }
    Ok(())
}

/// For a call that nothing can interrupt. It is left to end by itself.
pub(crate) fn abandonable<T: Send + 'static>(
    call: impl FnOnce() -> io::Result<T> + Send + 'static,
) -> io::Result<T> {
    let (sender, receiver) = mpsc::channel();
    thread::Builder::new().spawn(move || _ = sender.send(call()))?;
    loop {
        match receiver.recv_timeout(POLL_INTERVAL) {
            Ok(outcome) => return outcome,
            Err(RecvTimeoutError::Timeout) => check()?,
            Err(RecvTimeoutError::Disconnected) => return Err(io::Error::other("it panicked")),
        }
    }
}

/// Runs `work`. If that may wait for the network, it gets another thread, while this one asks
/// whether to keep going.
pub fn watching<T: Send>(work: impl FnOnce() -> T + Send, keep_going: impl Fn() -> bool) -> T {
    if !MAY_WAIT.load(Relaxed) {
        return work();
    }
    let mut work = Some(work);
    let outcome = thread::scope(|scope| {
        let ((is_working, end), work) = (mpsc::channel::<()>(), &mut work);
        let worker =
            thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, move || {
                let _is_working = is_working;
                work.take().map(|work| work())
            });
        let mut interruption = None;
        while end.recv_timeout(POLL_INTERVAL / 2) == Err(RecvTimeoutError::Timeout) {
            if interruption.is_none() && !keep_going() {
                interruption = Some(Interruption::begin());
            }
        }
        worker.ok()?.join().unwrap_or_else(|cause| panic::resume_unwind(cause))
    });
    // No thread was to be had.
    outcome.unwrap_or_else(|| work.expect("it has not run")())
}

struct Interruption(Instant);

impl Interruption {
    fn begin() -> Self {
        INTERRUPTIONS.fetch_add(1, Relaxed);
        Self(Instant::now())
    }
}

impl Drop for Interruption {
    /// It lasts until the threads that fetch ahead have seen it too.
    fn drop(&mut self) {
        thread::sleep((2 * POLL_INTERVAL).saturating_sub(self.0.elapsed()));
        INTERRUPTIONS.fetch_sub(1, Relaxed);
    }
}
