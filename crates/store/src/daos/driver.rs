//! Runs all calls to a container on one thread. With the server or the agent down, calls block for
//! minutes and cannot be cancelled, so callers wait for that thread, with a timeout.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;
use std::{io, process, thread};

use super::call::{Call, Code};
use super::container::{Address, Container, failure};
use super::library::{Handle, Library, Queue};

const MAX_IN_FLIGHT: usize = 64;
/// How long a new call may wait for a poll to end. A shorter timeout would spin.
const POLL_TIMEOUT: Duration = Duration::from_millis(1);
const IDLE_TIMEOUT: Duration = Duration::from_millis(250);

type Reply = Sender<io::Result<Call>>;

/// The handle on a container's thread.
pub(super) struct Driver {
    process: u32,
    address: Address,
    calls: Sender<(Call, Reply)>,
    /// Set from a missed deadline until the thread has no calls in flight.
    is_stuck: AtomicBool,
    /// Held while the library initialises. Each process has its own, so a fork cannot inherit it
    /// locked.
    starting: Arc<Mutex<()>>,
}

impl Driver {
    /// Returns this process's driver for `address`, starting it if needed. Connecting is slow, so
    /// all runs share it.
    pub(super) fn of(library: &'static Library, address: &Address) -> io::Result<Arc<Self>> {
        static DRIVERS: Mutex<Vec<Arc<Driver>>> = Mutex::new(Vec::new());
        let mut drivers = DRIVERS.lock().unwrap_or_else(PoisonError::into_inner);
        let process = process::id();
        let ours = || drivers.iter().filter(|driver| driver.process == process);
        if let Some(driver) = ours().find(|driver| driver.address == *address) {
            return Ok(Arc::clone(driver));
        }
        let starting = ours().next().map_or_else(Arc::default, |other| Arc::clone(&other.starting));
        let (calls, inbox) = mpsc::channel();
        let address = address.clone();
        let driver = Arc::new(Self { process, address, calls, is_stuck: false.into(), starting });
        let shared = Arc::clone(&driver);
        thread::Builder::new().name("daos".into()).spawn(move || shared.serve(library, &inbox))?;
        drivers.push(Arc::clone(&driver));
        Ok(driver)
    }

    /// Runs `calls` and returns them in the order in which they end. Fails if none ends for
    /// `timeout`.
    pub(super) fn run(&self, calls: Vec<Call>, timeout: Duration) -> io::Result<Vec<Call>> {
        if self.is_stuck.load(Relaxed) {
            return Err(unreachable("DAOS has yet to answer an earlier call"));
        }
        let (reply, replies) = mpsc::channel();
        let count = calls.len();
        calls.into_iter().for_each(|call| _ = self.calls.send((call, reply.clone())));
        drop(reply);
        let next = |_| {
            replies.recv_timeout(timeout).unwrap_or_else(|cause| {
                assert!(
                    cause == RecvTimeoutError::Timeout,
                    "the thread that calls DAOS has failed"
                );
                self.is_stuck.store(true, Relaxed);
                Err(unreachable(format!("DAOS did not answer within {timeout:?}")))
            })
        };
        (0..count).map(next).collect()
    }

    fn serve(&self, library: &'static Library, inbox: &Receiver<(Call, Reply)>) {
        let mut container = Container::new(library, self.address.clone());
        let mut queue = None;
        let mut num_in_flight = 0;
        loop {
            let next = match num_in_flight {
                // Wake periodically, since a deadline may pass just as the last reply arrives.
                0 => inbox
                    .recv_timeout(IDLE_TIMEOUT)
                    .inspect_err(|_| self.is_stuck.store(false, Relaxed))
                    .ok(),
                MAX_IN_FLIGHT => None,
                _ => inbox.try_recv().ok(),
            };
            let ended = match (next, &queue) {
                (Some((call, reply)), _) => {
                    num_in_flight += 1;
                    match self.prepare(library, &mut container, &mut queue, &call) {
                        Ok((queue, Some(target))) => {
                            Vec::from_iter(queue.start(target, call, reply))
                        }
                        Ok((_, None)) => vec![(Call { code: Code::ABSENT, ..call }, reply)],
                        Err(error) => {
                            num_in_flight -= 1;
                            _ = reply.send(Err(error));
                            continue;
                        }
                    }
                }
                (None, Some(queue)) if num_in_flight > 0 => queue.poll(POLL_TIMEOUT),
                (None, _) => continue,
            };
            for (call, reply) in ended {
                num_in_flight -= 1;
                if call.code == Code::STALE_HANDLE {
                    container.disconnect();
                }
                _ = reply.send(Ok(call));
            }
        }
    }

    /// Initialises the library and connects, as far as `call` needs. Returns the queue and the
    /// call's target.
    fn prepare<'a>(
        &self,
        library: &'static Library,
        container: &mut Container,
        queue: &'a mut Option<Queue<Reply>>,
        call: &Call,
    ) -> io::Result<(&'a Queue<Reply>, Option<Handle>)> {
        let queue = match queue {
            Some(queue) => queue,
            None => {
                let _guard = self.starting.lock().unwrap_or_else(PoisonError::into_inner);
                let started = library.start().and_then(|()| Queue::new(library));
                queue.insert(started.map_err(|code| match code {
                    Code::NOT_IMPLEMENTED => {
                        unreachable("after a fork, DAOS 2.6.4 or later is needed")
                    }
                    _ => failure(library, "asking daos_agent", code),
                })?)
            }
        };
        Ok((queue, container.target(call)?))
    }
}

fn unreachable(why: impl Into<String>) -> io::Error {
    io::Error::new(io::ErrorKind::HostUnreachable, why.into())
}
