//! What a job does: stage after stage, each of which moves bytes through some resources at once.

use serde::Serialize;

use crate::{Access, Reads, Selector, Site};

/// Before a copy's first byte come the connection and the request.
const ROUND_TRIPS_TO_COPY: f64 = 2.0;
/// A reader also asks for the file's head, its tail and its list of keys.
const ROUND_TRIPS_TO_READ: f64 = 5.0;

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
    // Links are full duplex.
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

    /// How many there are. A storage node's cores count as one, and so do the cores of one job.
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

    /// That of each. A disk's is for reading.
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    StorageSelection,
    Staging,
    ComputeSelection,
    Analysis,
    Storing,
}

/// What a job waits for before a stage, and holds during it.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Turn {
    /// A disk streams one file at a time past its selector.
    OfStorageDisk,
    OfComputeDisk,
    /// These two decide which node the job goes to.
    AnyTransfer,
    AnyCore,
    OwnNodesCore,
}

/// For a whole file.
pub(crate) struct Hop {
    pub resource: Resource,
    pub bytes: f64,
    pub seconds: f64,
}

pub(crate) struct Leg {
    pub stage: Stage,
    pub turn: Option<Turn>,
    pub delay: f64,
    pub hops: Vec<Hop>,
}

struct Router<'a> {
    site: &'a Site,
    file: f64,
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
        turn: Option<Turn>,
        round_trips: f64,
        hops: [Vec<Hop>; N],
    ) -> Leg {
        let hops = hops.into_iter().flatten().filter(|hop| hop.bytes > 0.0).collect();
        Leg { stage, turn, delay: round_trips * self.site.network.round_trip, hops }
    }

    fn staged(&self) -> Vec<Leg> {
        let (&Self { site, file, columns }, mut legs) = (self, Vec::new());
        let (mut source, mut moved) = (self.through(&[StorageDisks], file), file);
        if site.storage.selection != Selector::None {
            let hops = [self.through(&[StorageDisks, StorageSelection], file)];
            legs.push(self.leg(Stage::StorageSelection, Some(Turn::OfStorageDisk), 0.0, hops));
            (source, moved) = (Vec::new(), columns);
        }
        let hops = [source, self.over_network(moved), self.written(ComputeDisks, moved)];
        legs.push(self.leg(Stage::Staging, Some(Turn::AnyTransfer), ROUND_TRIPS_TO_COPY, hops));
        let read = if site.workload.analysis_reads == Reads::File { moved } else { columns };
        let mut analysis = self.through(&[ComputeDisks, ComputeCores], read);
        if site.compute.selection != Selector::None && site.storage.selection == Selector::None {
            let hops = [self.through(&[ComputeDisks, ComputeSelection], file)];
            legs.push(self.leg(Stage::ComputeSelection, Some(Turn::OfComputeDisk), 0.0, hops));
            analysis = self.through(&[ComputeCores], columns);
        }
        legs.push(self.leg(Stage::Analysis, Some(Turn::OwnNodesCore), 0.0, [analysis]));
        legs
    }

    /// As in Skirret, a cache wants whole columns, and so goes without pushdown.
    fn streamed(&self) -> Leg {
        let (workload, columns) = (&self.site.workload, self.columns);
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
        self.leg(Stage::Analysis, Some(Turn::AnyCore), ROUND_TRIPS_TO_READ, hops)
    }

    fn cached(&self) -> Leg {
        let hops = [self.through(&[ComputeDisks, ComputeCores], self.columns)];
        self.leg(Stage::Analysis, Some(Turn::AnyCore), 0.0, hops)
    }

    fn stored(&self) -> Leg {
        let bytes = self.site.workload.result_size;
        let back = self.through(&[ComputeLinksBack, BackboneBack, StorageLinksBack], bytes);
        self.leg(Stage::Storing, None, 0.0, [back, self.written(StorageDisks, bytes)])
    }
}

/// That of a job that the cache does not serve, and that of one that it does.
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

/// The data over the narrowest pipe. No schedule can do better.
#[derive(Debug, Serialize)]
pub struct Bound {
    pub seconds: f64,
    pub bottleneck: Resource,
}

pub fn analyse(site: &Site) -> Bound {
    let (routes, hits) = (routes(site), site.num_hits());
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
