//! A job's route: its stages, each of which moves bytes through some resources at once.

use serde::Serialize;

use crate::{Access, Reads, Selector, Site};

/// A copy waits for the connection and the request before its first byte.
const ROUND_TRIPS_TO_COPY: f64 = 2.0;
/// A reader also asks for the file's head, its tail and its list of keys.
const ROUND_TRIPS_TO_READ: f64 = 5.0;

/// A kind of hardware that jobs compete for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Resource {
    StorageDisks,
    StorageSelection,
    StorageCores,
    StorageLinks,
    Backbone,
    ComputeLinks,
    ComputeDisks,
    ComputeSelection,
    ComputeCores,
    // Links are full duplex, so the way back to storage is a resource of its own.
    ComputeLinksBack,
    BackboneBack,
    StorageLinksBack,
}

use Resource::*;

impl Resource {
    pub const ALL: [Self; 12] = [
        StorageDisks,
        StorageSelection,
        StorageCores,
        StorageLinks,
        Backbone,
        ComputeLinks,
        ComputeDisks,
        ComputeSelection,
        ComputeCores,
        ComputeLinksBack,
        BackboneBack,
        StorageLinksBack,
    ];

    /// Counts the site's units of this kind. A storage node's cores are one, as are one job's.
    pub(crate) fn count(self, site: &Site) -> usize {
        match self {
            StorageDisks => site.storage.disks(),
            StorageSelection => site.storage.selectors(),
            StorageCores | StorageLinks | StorageLinksBack => site.storage.nodes,
            Backbone | BackboneBack => 1,
            ComputeLinks | ComputeLinksBack => site.compute.nodes,
            ComputeDisks => site.compute.disks(),
            ComputeSelection => site.compute.selectors(),
            ComputeCores => site.compute.nodes * site.jobs_per_node(),
        }
    }

    /// Returns one unit's rate in bytes per second. For a disk it is the read rate.
    fn rate(self, site: &Site) -> f64 {
        let Site { storage, compute, workload, .. } = site;
        match self {
            StorageDisks => storage.disk_read,
            StorageSelection => site.selector_rate(storage.selection),
            StorageCores => workload.analysis_rate * storage.cores_per_node as f64,
            StorageLinks | StorageLinksBack => storage.link,
            Backbone | BackboneBack => site.network.backbone,
            ComputeLinks | ComputeLinksBack => compute.link,
            ComputeDisks => compute.disk_read,
            ComputeSelection => site.selector_rate(compute.selection),
            ComputeCores => workload.analysis_rate * site.cores_per_job() as f64,
        }
    }
}

/// A phase of a job. A route has some of them, in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    StorageSelection,
    Staging,
    ComputeSelection,
    Analysis,
    Storing,
}

/// The kind of slot that a job waits for before a stage, and holds during it.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Slot {
    /// A disk streams one file at a time past its selector.
    StorageDisk,
    ComputeDisk,
    /// A transfer on any node. Like `AnyCore`, it decides which node the job goes to.
    AnyTransfer,
    AnyCore,
    /// A core on the node that the job's file was staged to.
    LocalCore,
}

/// The work that one whole file asks of one resource.
pub(crate) struct Hop {
    pub resource: Resource,
    pub bytes: f64,
    pub seconds: f64,
}

/// One stage of a route. Its blocks pass through the hops in order.
pub(crate) struct Leg {
    pub stage: Stage,
    pub slot: Option<Slot>,
    /// The network latency before the first block starts, in seconds.
    pub delay: f64,
    pub hops: Vec<Hop>,
}

/// Builds the legs of a site's routes.
struct Router<'a> {
    site: &'a Site,
    /// The bytes of one file.
    file: f64,
    /// The bytes of the analysis's columns in one file.
    columns: f64,
}

impl Router<'_> {
    fn through(&self, resources: &[Resource], bytes: f64) -> Vec<Hop> {
        let hop = |&resource: &Resource| Hop {
            resource,
            bytes,
            seconds: bytes / resource.rate(self.site),
        };
        resources.iter().map(hop).collect()
    }

    fn over_network(&self, bytes: f64) -> Vec<Hop> {
        self.through(&[StorageLinks, Backbone, ComputeLinks], bytes)
    }

    fn written(&self, resource: Resource, bytes: f64) -> Vec<Hop> {
        let cluster =
            if resource == StorageDisks { &self.site.storage } else { &self.site.compute };
        vec![Hop { resource, bytes, seconds: bytes / cluster.disk_write }]
    }

    fn leg<const N: usize>(
        &self,
        stage: Stage,
        slot: Option<Slot>,
        round_trips: f64,
        hops: [Vec<Hop>; N],
    ) -> Leg {
        let hops = hops.into_iter().flatten().filter(|hop| hop.bytes > 0.0).collect();
        Leg { stage, slot, delay: round_trips * self.site.network.round_trip, hops }
    }

    /// The legs of a job that copies its file to a compute node, and analyses it there.
    fn staged(&self) -> Vec<Leg> {
        let &Self { site, file, columns } = self;
        let mut legs = Vec::new();
        let mut source = self.through(&[StorageDisks], file);
        let mut moved = file;
        if site.storage.selection != Selector::None {
            let hops = [self.through(&[StorageDisks, StorageSelection], file)];
            legs.push(self.leg(Stage::StorageSelection, Some(Slot::StorageDisk), 0.0, hops));
            source = Vec::new();
            moved = columns;
        }
        let hops = [source, self.over_network(moved), self.written(ComputeDisks, moved)];
        legs.push(self.leg(Stage::Staging, Some(Slot::AnyTransfer), ROUND_TRIPS_TO_COPY, hops));
        let read = if site.workload.analysis_reads == Reads::File { moved } else { columns };
        let mut analysis = self.through(&[ComputeDisks, ComputeCores], read);
        if site.compute.selection != Selector::None && site.storage.selection == Selector::None {
            let hops = [self.through(&[ComputeDisks, ComputeSelection], file)];
            legs.push(self.leg(Stage::ComputeSelection, Some(Slot::ComputeDisk), 0.0, hops));
            analysis = self.through(&[ComputeCores], columns);
        }
        legs.push(self.leg(Stage::Analysis, Some(Slot::LocalCore), 0.0, [analysis]));
        legs
    }

    /// The leg of a job that reads its columns remotely. As in Skirret, a cache needs whole
    /// columns, and so turns pushdown off.
    fn streamed(&self) -> Leg {
        let workload = &self.site.workload;
        let columns = self.columns;
        let cached = if workload.cache_hit_rate.is_some() { columns } else { 0.0 };
        let (filtered, moved) = match workload.access == Access::Pushdown && cached == 0.0 {
            true => (columns, columns * workload.event_ratio),
            false => (0.0, columns),
        };
        let hops = [
            self.through(&[StorageDisks], columns),
            self.through(&[StorageCores], filtered),
            self.over_network(moved),
            self.written(ComputeDisks, cached),
            self.through(&[ComputeCores], moved),
        ];
        self.leg(Stage::Analysis, Some(Slot::AnyCore), ROUND_TRIPS_TO_READ, hops)
    }

    fn cached(&self) -> Leg {
        let hops = [self.through(&[ComputeDisks, ComputeCores], self.columns)];
        self.leg(Stage::Analysis, Some(Slot::AnyCore), 0.0, hops)
    }

    /// The leg that sends a job's result back to storage.
    fn stored(&self) -> Leg {
        let bytes = self.site.workload.result_size;
        let back = self.through(&[ComputeLinksBack, BackboneBack, StorageLinksBack], bytes);
        self.leg(Stage::Storing, None, 0.0, [back, self.written(StorageDisks, bytes)])
    }
}

/// Returns the route of a job that misses the cache, and that of one that hits it.
pub(crate) fn routes(site: &Site) -> [Vec<Leg>; 2] {
    let file = site.workload.data / site.num_jobs() as f64;
    let router = Router { site, file, columns: file * site.workload.selection_ratio };
    let missed = match site.workload.access {
        Access::Staging => router.staged(),
        Access::Streaming | Access::Pushdown => vec![router.streamed()],
    };
    [missed, vec![router.cached()]].map(|legs| {
        legs.into_iter().chain([router.stored()]).filter(|leg| !leg.hops.is_empty()).collect()
    })
}

/// A lower bound on the run time: the work of the busiest kind of resource, shared out evenly.
#[derive(Debug, Serialize)]
pub struct Bound {
    pub seconds: f64,
    pub bottleneck: Resource,
}

/// Computes the analytical model's run time, which no schedule can beat.
pub fn analyse(site: &Site) -> Bound {
    let routes = routes(site);
    let hits = site.num_hits();
    let bound_of = |resource: Resource| {
        let of_job = |legs: &[Leg]| {
            let hops = legs.iter().flat_map(|leg| &leg.hops);
            hops.filter(|hop| hop.resource == resource).map(|hop| hop.seconds).sum::<f64>()
        };
        let work =
            (site.num_jobs() - hits) as f64 * of_job(&routes[0]) + hits as f64 * of_job(&routes[1]);
        Bound { seconds: work / resource.count(site) as f64, bottleneck: resource }
    };
    let bounds = Resource::ALL.into_iter().map(bound_of);
    bounds
        .max_by(|left, right| left.seconds.total_cmp(&right.seconds))
        .expect("there are resources")
}
