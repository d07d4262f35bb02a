//! A site in bytes and seconds. `docs/planner.md` says what each parameter means.

use serde::Deserialize;

/// Two clusters, the network between them, and the analysis that they run.
#[derive(Clone, Debug, Deserialize)]
pub struct Site {
    pub storage: Cluster,
    pub compute: Cluster,
    pub network: Network,
    pub selection: Selection,
    pub workload: Workload,
}

/// A set of identical nodes. Rates are in bytes per second, for one disk or one link.
#[derive(Clone, Debug, Deserialize)]
pub struct Cluster {
    pub nodes: usize,
    pub cores_per_node: usize,
    pub disks_per_node: usize,
    pub disk_read: f64,
    pub disk_write: f64,
    pub link: f64,
    pub selection: Selector,
}

/// What picks the columns out of a file as it comes off a disk.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Selector {
    None,
    Drives,
    Cpus,
}

/// The connection between the clusters.
#[derive(Clone, Debug, Deserialize)]
pub struct Network {
    pub backbone: f64,
    pub round_trip: f64,
    pub transfers_per_node: usize,
}

/// The speed of each kind of [`Selector`].
#[derive(Clone, Debug, Deserialize)]
pub struct Selection {
    pub drive_clock: f64,
    pub cycles_per_byte: f64,
    pub cycles_per_selected_byte: f64,
    pub cpus_per_node: usize,
    pub cpu_rate: f64,
}

/// An analysis, which runs one job for each file.
#[derive(Clone, Debug, Deserialize)]
pub struct Workload {
    pub data: f64,
    pub file_size: f64,
    pub result_size: f64,
    pub placement: Placement,
    pub order: Order,
    pub selection_ratio: f64,
    pub event_ratio: f64,
    pub analysis_rate: f64,
    pub analysis_reads: Reads,
    pub cores_per_job: usize,
    pub access: Access,
    pub cache_hit_rate: Option<f64>,
}

/// How files are distributed over the storage's disks.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Placement {
    Random,
    Even,
}

/// The order in which jobs start.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Order {
    Any,
    /// Each disk's files are spread evenly over the run.
    Spread,
}

/// How much of a staged file the analysis reads.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reads {
    File,
    Columns,
}

/// How a job gets its data: by copying the file, by remote reads, or filtered by the server.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Access {
    Staging,
    Streaming,
    Pushdown,
}

impl Cluster {
    pub(crate) fn disks(&self) -> usize {
        self.nodes * self.disks_per_node
    }

    /// Counts the selectors: one for each drive, or one for all the extra CPUs of a node.
    pub(crate) fn selectors(&self) -> usize {
        if self.selection == Selector::Drives { self.disks() } else { self.nodes }
    }
}

impl Site {
    /// Counts the jobs. File sizes are rounded a little, so that they add up to the data.
    pub fn num_jobs(&self) -> usize {
        (self.workload.data / self.workload.file_size).round().max(1.0) as usize
    }

    pub(crate) fn num_hits(&self) -> usize {
        (self.num_jobs() as f64 * self.workload.cache_hit_rate.unwrap_or(0.0)).round() as usize
    }

    pub(crate) fn cores_per_job(&self) -> usize {
        self.workload.cores_per_job.min(self.compute.cores_per_node)
    }

    pub(crate) fn jobs_per_node(&self) -> usize {
        self.compute.cores_per_node / self.cores_per_job()
    }

    /// Returns one selector's rate, in bytes of input per second.
    pub(crate) fn selector_rate(&self, selector: Selector) -> f64 {
        let Selection { drive_clock, cycles_per_byte, cycles_per_selected_byte, .. } =
            self.selection;
        match selector {
            Selector::Drives => {
                drive_clock
                    / (cycles_per_byte + cycles_per_selected_byte * self.workload.selection_ratio)
            }
            _ => self.selection.cpus_per_node as f64 * self.selection.cpu_rate,
        }
    }
}
