//! Which storage disk holds each job's file.

use crate::{Order, Placement, Site};

/// Returns each job's storage disk, in the order in which the jobs start.
pub(crate) fn disks_of_jobs(site: &Site, seed: u64) -> Vec<u32> {
    let nodes = site.storage.nodes as u32;
    let per_node = site.storage.disks_per_node as u32;
    let mut rng = fastrand::Rng::with_seed(seed);
    let disk_of = |idx: u32| match site.workload.placement {
        Placement::Random => rng.u32(..nodes * per_node),
        Placement::Even => idx % nodes * per_node + idx / nodes % per_node,
    };
    let disks: Vec<_> = (0..site.num_jobs() as u32).map(disk_of).collect();
    if site.workload.order == Order::Any {
        return disks;
    }
    // The k-th of a disk's n files starts at k / (n + 1) of the way through the run.
    let mut counts = vec![0u32; site.storage.disks()];
    let mut seen = vec![0u32; site.storage.disks()];
    disks.iter().for_each(|&disk| counts[disk as usize] += 1);
    let place = |disk: u32| {
        seen[disk as usize] += 1;
        (f64::from(seen[disk as usize]) / f64::from(counts[disk as usize] + 1), disk)
    };
    let mut placed: Vec<_> = disks.into_iter().map(place).collect();
    placed.sort_by(|left, right| left.0.total_cmp(&right.0));
    placed.into_iter().map(|(_, disk)| disk).collect()
}
