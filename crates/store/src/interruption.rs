//! Lets Ctrl-C end every wait for the network. Like the signal, it applies to the whole process.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};
use std::{io, panic, thread};

/// The longest that a wait for the network goes without calling [`check`].
pub const POLL_INTERVAL: Duration = Duration::from_millis(100);
/// The stack size of a main thread, which the limits on nesting assume.
const STACK_BYTES: usize = 8 << 20;

static INTERRUPTIONS: AtomicUsize = AtomicUsize::new(0);
static MAY_WAIT: AtomicBool = AtomicBool::new(false);

/// Declares that the process will use the network, so that [`run_interruptibly`] needs a second thread.
pub fn expect_waits() {
    MAY_WAIT.store(true, Relaxed);
}

/// Fails with `ConnectionAborted` while an interruption lasts.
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

/// Runs an uninterruptible call on another thread, which is abandoned on Ctrl-C.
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

/// Runs `work`, and interrupts its network waits once `keep_going` returns false. If the process
/// uses the network, `work` gets another thread while this one polls.
pub fn run_interruptibly<T: Send>(
    work: impl FnOnce() -> T + Send,
    keep_going: impl Fn() -> bool,
) -> T {
    if !MAY_WAIT.load(Relaxed) {
        return work();
    }
    let mut work = Some(work);
    let outcome = thread::scope(|scope| {
        let (is_working, end) = mpsc::channel::<()>();
        let work = &mut work;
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
    // If no thread could be spawned, the work runs here.
    outcome.unwrap_or_else(|| work.expect("it has not run")())
}

/// A guard that makes [`check`] fail while it lives. Holds its start time.
struct Interruption(Instant);

impl Interruption {
    fn begin() -> Self {
        INTERRUPTIONS.fetch_add(1, Relaxed);
        Self(Instant::now())
    }
}

impl Drop for Interruption {
    /// Lasts long enough for the prefetching threads to see the interruption too.
    fn drop(&mut self) {
        thread::sleep((2 * POLL_INTERVAL).saturating_sub(self.0.elapsed()));
        INTERRUPTIONS.fetch_sub(1, Relaxed);
    }
}
