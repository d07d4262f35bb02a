//! The discrete-event simulation of all jobs.
//!
//! A file moves in blocks, a few at a time, and each resource serves blocks as they come. So jobs
//! that meet at a resource take turns and share it equally, and what one cannot use goes to the
//! others. An event costs the same however many jobs are under way, which solving for their rates
//! would not.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;

use serde::Serialize;

use crate::event_queue::{Event, EventQueue};
use crate::placement::disks_of_jobs;
use crate::route::{Leg, Slot, routes};
use crate::{Resource, Selector, Site, Stage, Timeline, analyse};

/// The fewest blocks in a file. With few jobs it has more, since its latency then shows.
const MIN_BLOCKS: usize = 16;
const BLOCKS_IN_ALL: usize = 1 << 16;
/// A job's blocks under way: enough to keep its slowest resource busy while some pass the rest.
const BLOCKS_IN_FLIGHT: u32 = 4;
const EVENTS_BETWEEN_POLLS: u64 = 1 << 18;

/// The result of one simulated run.
#[derive(Debug, Serialize)]
pub struct Outcome {
    pub seconds: f64,
    /// Where blocks spend longest, in the stage that takes jobs longest, waiting included.
    pub bottleneck: Resource,
    /// The load on each of [`Resource::ALL`].
    pub loads: Vec<Load>,
    /// When the first job started each stage, and when the last ended it.
    pub stages: BTreeMap<Stage, (f64, f64)>,
    pub timeline: Option<Timeline>,
}

/// How much one kind of resource was used.
#[derive(Debug, Serialize)]
pub struct Load {
    pub resource: Resource,
    pub bytes: f64,
    /// The fraction of the time that a unit is busy, averaged over the units.
    pub mean: f64,
    /// The same fraction for the busiest unit.
    pub most: f64,
}

/// A node of a cluster, and one of its disks.
#[derive(Clone, Copy, Default)]
struct Place {
    node: u32,
    /// The disk's index among all those of the cluster.
    disk: u32,
}

/// The progress of one file along its route.
#[derive(Clone, Copy, Default)]
struct Job {
    is_hit: bool,
    leg_idx: u8,
    storage: Place,
    compute: Place,
    /// The slot that the job holds: a transfer or a core.
    token: u32,
    blocks_to_start: u32,
    blocks_to_end: u32,
    /// When the job began to wait for its current stage.
    since: f64,
}

/// A FIFO semaphore: its free tokens, or else the jobs that wait for one.
#[derive(Clone, Default)]
struct Semaphore {
    free: VecDeque<u32>,
    waiting: VecDeque<u32>,
}

impl Semaphore {
    fn of(tokens: impl IntoIterator<Item = usize>) -> Self {
        Self {
            free: tokens.into_iter().map(|token| token as u32).collect(),
            waiting: VecDeque::new(),
        }
    }
}

/// The state of one unit of a resource, which serves blocks in order of arrival.
#[derive(Clone, Copy, Default)]
struct Queue {
    free_at: f64,
    busy: f64,
}

/// Sums over all jobs for one stage, from which the bottleneck is found.
#[derive(Clone, Copy)]
struct StageTotals {
    interval: (f64, f64),
    job_seconds: f64,
    block_seconds: [f64; Resource::ALL.len()],
}

/// The state of a run.
struct Simulation<'a> {
    site: &'a Site,
    routes: &'a [Vec<Leg>; 2],
    num_blocks: u32,
    now: f64,
    /// The pending events: a queue for each unit, and a last one for the one leg that has a delay.
    events: EventQueue,
    jobs: Vec<Job>,
    /// The semaphores for each kind of [`Slot`].
    semaphores: [Vec<Semaphore>; 5],
    /// How many jobs each compute node has been given. They take its disks in turn.
    arrivals: Vec<usize>,
    /// The units of all resources. `kinds` has the index range of each kind.
    queues: Vec<Queue>,
    kinds: [Range<usize>; Resource::ALL.len()],
    bytes: [f64; Resource::ALL.len()],
    stages: [Option<(Stage, StageTotals)>; 5],
    timeline: Option<Timeline>,
}

/// Simulates one run. Returns None if `keep_going`, which is polled, returns false.
/// The site's counts and rates must be positive.
pub fn simulate(
    site: &Site,
    seed: u64,
    wants_timeline: bool,
    keep_going: &dyn Fn() -> bool,
) -> Option<Outcome> {
    let routes = routes(site);
    let mut simulation = Simulation::new(site, &routes, seed);
    simulation.timeline = wants_timeline.then(|| Timeline::new(analyse(site).seconds));
    (0..site.num_jobs() as u32).for_each(|job_idx| simulation.acquire_slot(job_idx));
    let mut num_events = 0u64;
    while let Some(Event { time, job_idx, hop_idx }) = simulation.events.pop() {
        simulation.now = time;
        simulation.advance(job_idx, hop_idx);
        num_events += 1;
        if num_events.is_multiple_of(EVENTS_BETWEEN_POLLS) && !keep_going() {
            return None;
        }
    }
    Some(simulation.outcome())
}

impl<'a> Simulation<'a> {
    fn new(site: &'a Site, routes: &'a [Vec<Leg>; 2], seed: u64) -> Self {
        let num_jobs = site.num_jobs();
        let num_hits = site.num_hits();
        let storage = &site.storage;
        let nodes = site.compute.nodes;
        let cores = site.jobs_per_node();
        let job = |(idx, disk): (usize, u32)| Job {
            is_hit: (idx + 1) * num_hits / num_jobs > idx * num_hits / num_jobs,
            storage: Place { node: disk / storage.disks_per_node as u32, disk },
            ..Job::default()
        };
        let mut num_queues = 0;
        let kinds = Resource::ALL.map(|resource| {
            let first = num_queues;
            num_queues += resource.count(site);
            first..num_queues
        });
        let transfers = nodes * site.network.transfers_per_node.min(num_jobs.div_ceil(nodes));
        Self {
            site,
            routes,
            num_blocks: MIN_BLOCKS.max(BLOCKS_IN_ALL / num_jobs) as u32,
            now: 0.0,
            events: EventQueue::new(num_queues + 1),
            jobs: disks_of_jobs(site, seed).into_iter().enumerate().map(job).collect(),
            // Token `t` is on node `t % nodes`, so the first jobs spread over all the nodes.
            semaphores: [
                vec![Semaphore::of([0]); storage.disks()],
                vec![Semaphore::of([0]); site.compute.disks()],
                vec![Semaphore::of(0..transfers)],
                vec![Semaphore::of(0..nodes * cores)],
                (0..nodes)
                    .map(|node| Semaphore::of((node..nodes * cores).step_by(nodes)))
                    .collect(),
            ],
            arrivals: vec![0; nodes],
            queues: vec![Queue::default(); num_queues],
            kinds,
            bytes: Default::default(),
            stages: Default::default(),
            timeline: None,
        }
    }

    fn leg(&self, job_idx: u32) -> Option<&'a Leg> {
        let job = &self.jobs[job_idx as usize];
        self.routes[usize::from(job.is_hit)].get(usize::from(job.leg_idx))
    }

    fn semaphore(&mut self, slot: Slot, job_idx: u32) -> &mut Semaphore {
        let job = &self.jobs[job_idx as usize];
        let idx = match slot {
            Slot::StorageDisk => job.storage.disk,
            Slot::ComputeDisk => job.compute.disk,
            Slot::AnyTransfer | Slot::AnyCore => 0,
            Slot::LocalCore => job.compute.node,
        };
        &mut self.semaphores[slot as usize][idx as usize]
    }

    /// Starts the job's next leg, if it has one, or queues the job for that leg's slot.
    fn acquire_slot(&mut self, job_idx: u32) {
        self.jobs[job_idx as usize].since = self.now;
        let Some(leg) = self.leg(job_idx) else { return };
        let Some(semaphore) = leg.slot.map(|slot| self.semaphore(slot, job_idx)) else {
            return self.start(job_idx, 0);
        };
        match semaphore.free.pop_front() {
            Some(token) => self.start(job_idx, token),
            None => semaphore.waiting.push_back(job_idx),
        }
    }

    fn num_blocks(&self, leg: &Leg) -> u32 {
        if leg.stage == Stage::Storing { 1 } else { self.num_blocks }
    }

    fn start(&mut self, job_idx: u32, token: u32) {
        let leg = self.leg(job_idx).expect("the job has waited for this leg");
        let compute = &self.site.compute;
        let num_blocks = self.num_blocks(leg);
        let job = &mut self.jobs[job_idx as usize];
        if matches!(leg.slot, Some(Slot::AnyTransfer | Slot::AnyCore)) {
            let node = token as usize % compute.nodes;
            let disk = node * compute.disks_per_node + self.arrivals[node] % compute.disks_per_node;
            job.compute = Place { node: node as u32, disk: disk as u32 };
            self.arrivals[node] += 1;
        }
        let first_blocks = num_blocks.min(BLOCKS_IN_FLIGHT);
        job.token = token;
        job.blocks_to_start = num_blocks - first_blocks;
        job.blocks_to_end = num_blocks;
        let totals = StageTotals {
            interval: (self.now, self.now),
            job_seconds: 0.0,
            block_seconds: Default::default(),
        };
        self.stages[leg.stage as usize].get_or_insert((leg.stage, totals));
        let delayed = Event { time: self.now + leg.delay, job_idx, hop_idx: 0 };
        (0..first_blocks).for_each(|_| match leg.delay > 0.0 {
            true => self.events.push(self.queues.len(), delayed),
            false => self.serve(leg, job_idx, 0),
        });
    }

    fn totals(&mut self, stage: Stage) -> &mut StageTotals {
        &mut self.stages[stage as usize].as_mut().expect("it has started").1
    }

    /// Moves a block on to its next hop. Past the last, it starts another block or ends the leg.
    fn advance(&mut self, job_idx: u32, hop_idx: u8) {
        let leg = self.leg(job_idx).expect("it has a block under way");
        if usize::from(hop_idx) < leg.hops.len() {
            return self.serve(leg, job_idx, hop_idx);
        }
        let job = &mut self.jobs[job_idx as usize];
        job.blocks_to_end -= 1;
        if job.blocks_to_start > 0 {
            job.blocks_to_start -= 1;
            self.serve(leg, job_idx, 0);
        } else if job.blocks_to_end == 0 {
            self.end(leg, job_idx);
        }
    }

    /// Queues a block at a hop's resource, and schedules the event of its leaving.
    fn serve(&mut self, leg: &Leg, job_idx: u32, hop_idx: u8) {
        let hop = &leg.hops[usize::from(hop_idx)];
        let part = 1.0 / f64::from(self.num_blocks(leg));
        let kind = hop.resource as usize;
        let job = &self.jobs[job_idx as usize];
        let idx = self.kinds[kind].start + self.unit_idx(hop.resource, job) as usize;
        let queue = &mut self.queues[idx];
        let start = queue.free_at.max(self.now);
        let end = start + hop.seconds * part;
        *queue = Queue { free_at: end, busy: queue.busy + hop.seconds * part };
        self.bytes[kind] += hop.bytes * part;
        self.totals(leg.stage).block_seconds[kind] += end - self.now;
        if let Some(timeline) = &mut self.timeline {
            timeline.add(hop.resource, 1.0 / self.kinds[kind].len() as f64, start, end);
        }
        self.events.push(idx, Event { time: end, job_idx, hop_idx: hop_idx + 1 });
    }

    /// Returns the index, within its kind, of the unit that serves the job.
    fn unit_idx(&self, resource: Resource, Job { storage, compute, token, .. }: &Job) -> u32 {
        use Resource::*;
        match resource {
            StorageSelection if self.site.storage.selection == Selector::Drives => storage.disk,
            ComputeSelection if self.site.compute.selection == Selector::Drives => compute.disk,
            StorageDisks => storage.disk,
            StorageSelection | StorageCores | StorageLinks | StorageLinksBack => storage.node,
            Backbone | BackboneBack => 0,
            ComputeSelection | ComputeLinks | ComputeLinksBack => compute.node,
            ComputeDisks => compute.disk,
            ComputeCores => *token,
        }
    }

    /// Ends a leg: passes its slot to the next waiting job, and moves on to the next leg.
    fn end(&mut self, leg: &Leg, job_idx: u32) {
        let Job { token, since, .. } = self.jobs[job_idx as usize];
        let now = self.now;
        let totals = self.totals(leg.stage);
        totals.job_seconds += now - since;
        totals.interval.1 = now;
        if let Some(semaphore) = leg.slot.map(|slot| self.semaphore(slot, job_idx)) {
            match semaphore.waiting.pop_front() {
                Some(next) => self.start(next, token),
                None => semaphore.free.push_back(token),
            }
        }
        self.jobs[job_idx as usize].leg_idx += 1;
        self.acquire_slot(job_idx);
    }

    fn outcome(self) -> Outcome {
        let load = |resource: Resource| {
            let busy = self.queues[self.kinds[resource as usize].clone()]
                .iter()
                .map(|queue| queue.busy / self.now);
            let mean = busy.clone().sum::<f64>() / busy.len() as f64;
            Load {
                resource,
                bytes: self.bytes[resource as usize],
                mean,
                most: busy.fold(0.0, f64::max),
            }
        };
        let stages = self.stages.iter().flatten();
        let longest = stages
            .clone()
            .map(|(_, totals)| totals)
            .max_by(|a, b| a.job_seconds.total_cmp(&b.job_seconds));
        let waits = longest.expect("a job has a stage").block_seconds;
        let bottleneck = Resource::ALL
            .into_iter()
            .max_by(|&a, &b| waits[a as usize].total_cmp(&waits[b as usize]));
        Outcome {
            seconds: self.now,
            bottleneck: bottleneck.expect("there are resources"),
            loads: Resource::ALL.map(load).into(),
            stages: stages.map(|(stage, totals)| (*stage, totals.interval)).collect(),
            timeline: self.timeline,
        }
    }
}
