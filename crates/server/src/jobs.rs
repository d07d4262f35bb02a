//! Admits jobs, and hands each to a worker process. Dropping a job kills its process.

use std::io;
use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use hyper::StatusCode;
use rustix::process::Signal;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::process::{Child, Command};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::timeout;

use crate::Config;
use crate::worker::{Assignment, Job, Outcome, framed};

/// This many jobs may be waiting, running or being sent, for each that can run.
const ADMITTED_PER_RUNNING: usize = 8;
const MAX_QUEUE_TIME: Duration = Duration::from_secs(3);
/// The most threads of a job. Each has a stack and buffers, which count as the job's memory.
const MAX_THREADS: usize = 8;

/// The pool of worker processes, and the limits on jobs.
pub(crate) struct Jobs {
    config: Config,
    admitted: Arc<Semaphore>,
    running: Semaphore,
    idle: Mutex<Vec<Child>>,
}

impl Jobs {
    pub(crate) fn new(config: Config) -> io::Result<Self> {
        let jobs = Self {
            admitted: Semaphore::new(config.jobs * ADMITTED_PER_RUNNING).into(),
            running: Semaphore::new(config.jobs),
            idle: Mutex::default(),
            config,
        };
        jobs.idle().push(jobs.start_worker()?);
        Ok(jobs)
    }

    fn idle(&self) -> MutexGuard<'_, Vec<Child>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn num_running(&self) -> usize {
        self.config.jobs - self.running.available_permits()
    }

    pub(crate) fn gauges(&self) -> [(&str, &str, usize); 2] {
        let admitted = self.config.jobs * ADMITTED_PER_RUNNING - self.admitted.available_permits();
        [
            ("jobs_running", "Jobs that a worker is running.", self.num_running()),
            ("jobs_admitted", "Jobs that are waiting, running or being sent.", admitted),
        ]
    }

    fn start_worker(&self) -> io::Result<Child> {
        let (program, arguments) =
            self.config.worker_command.split_first().expect("it is a command");
        // In a process group of its own, a worker survives Ctrl-C and finishes its job.
        let mut command = Command::new(program);
        command.args(arguments).current_dir("/").process_group(0).kill_on_drop(true);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()
    }

    fn worker(&self) -> io::Result<Child> {
        let alive = |mut child: Child| matches!(child.try_wait(), Ok(None)).then_some(child);
        let idle_worker = std::iter::from_fn(|| self.idle().pop()).find_map(alive);
        idle_worker.map_or_else(|| self.start_worker(), Ok)
    }

    /// Runs a job, or refuses it if the server is busy. Hold the returned permit for as long as the
    /// outcome takes memory.
    pub(crate) async fn run(&self, job: Job) -> (Outcome, Option<OwnedSemaphorePermit>) {
        let busy =
            || (Outcome::refused(StatusCode::SERVICE_UNAVAILABLE, "the server is busy"), None);
        let Ok(admission) = Arc::clone(&self.admitted).try_acquire_owned() else { return busy() };
        let Ok(_permit) = timeout(MAX_QUEUE_TIME, self.running.acquire()).await else {
            return busy();
        };
        let outcome = match timeout(self.config.time, self.dispatch(job)).await {
            Ok(Ok(outcome)) => outcome,
            Ok(Err(cause)) => Outcome::refused(
                StatusCode::INTERNAL_SERVER_ERROR,
                format_args!("the job's process failed: {cause}"),
            ),
            Err(_) => Outcome::over_limit(format_args!(
                "the job takes longer than the limit of {:?}",
                self.config.time
            )),
        };
        (outcome, Some(admission))
    }

    async fn dispatch(&self, job: Job) -> io::Result<Outcome> {
        let Config { folder, memory_bytes, .. } = &self.config;
        let threads =
            (skirret_frame::available_threads() / self.num_running()).clamp(1, MAX_THREADS);
        let assignment =
            Assignment { job, folder: folder.clone().into(), threads, memory_bytes: *memory_bytes };
        let mut worker = self.worker()?;
        if let Ok(outcome) = exchange(&mut worker, &assignment).await {
            self.idle().push(worker);
            return Ok(outcome);
        }
        match worker.wait().await? {
            // Rust aborts when an allocation fails.
            status if status.signal() == Some(Signal::ABORT.as_raw()) => Ok(Outcome::over_limit(
                format_args!("the job needs more memory than the limit of {memory_bytes} bytes"),
            )),
            status => Err(io::Error::other(status.to_string())),
        }
    }
}

async fn exchange(worker: &mut Child, assignment: &Assignment) -> io::Result<Outcome> {
    let (input, output) =
        worker.stdin.as_mut().zip(worker.stdout.as_mut()).expect("they are pipes");
    input.write_all(&framed(assignment)).await?;
    let len = output.read_u64_le().await?;
    let mut bytes = Vec::new();
    output.take(len).read_to_end(&mut bytes).await?;
    postcard::from_bytes(&bytes).map_err(io::Error::other)
}
