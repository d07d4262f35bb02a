//! Property tests of the invariants that hold for any site.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use skirret_site::*;

fn rate() -> impl Strategy<Value = f64> + Clone {
    (6.0..10.0).prop_map(|power| 10f64.powf(power))
}

fn cluster() -> impl Strategy<Value = Cluster> {
    let selectors = select(&[Selector::None, Selector::None, Selector::Drives, Selector::Cpus][..]);
    ([1..5usize, 1..5, 1..4], [rate(), rate(), rate()], selectors).prop_map(
        |([nodes, cores_per_node, disks_per_node], [disk_read, disk_write, link], selection)| {
            Cluster {
                nodes,
                cores_per_node,
                disks_per_node,
                disk_read,
                disk_write,
                link,
                selection,
            }
        },
    )
}

prop_compose! {
    fn workload()(
        files in 1..300u32,
        [selection_ratio, event_ratio] in [0.01..1.0, 0.0..1.0],
        analysis_rate in rate(),
        cores_per_job in 1..3usize,
        result_size in select(&[0.0, 1e7][..]),
        placement in select(&[Placement::Random, Placement::Even][..]),
        order in select(&[Order::Any, Order::Spread][..]),
        analysis_reads in select(&[Reads::File, Reads::Columns][..]),
        access in select(&[Access::Staging, Access::Streaming, Access::Pushdown][..]),
        hit_rate in prop::option::of(0.0..=1.0),
    ) -> Workload {
        let cache_hit_rate = hit_rate.filter(|_| access != Access::Staging);
        Workload {
            data: f64::from(files) * 1e9, file_size: 1e9, result_size, placement, order, selection_ratio, event_ratio,
            analysis_rate, analysis_reads, cores_per_job, access, cache_hit_rate,
        }
    }
}

prop_compose! {
    fn site()(
        (storage, compute, workload) in (cluster(), cluster(), workload()),
        [backbone, drive_clock, cpu_rate] in [rate(), rate(), rate()],
        transfers_per_node in 1..9usize,
        round_trip in select(&[0.0, 0.1][..]),
    ) -> Site {
        let selection =
            Selection { drive_clock, cycles_per_byte: 0.1, cycles_per_selected_byte: 1.0, cpus_per_node: 2, cpu_rate };
        Site { storage, compute, network: Network { backbone, round_trip, transfers_per_node }, selection, workload }
    }
}

/// Computes the bytes that must cross the backbone, independently of the routes.
fn bytes_to_move(site: &Site) -> f64 {
    let Workload { data, selection_ratio, event_ratio, access, cache_hit_rate, .. } = site.workload;
    let hits = (cache_hit_rate.unwrap_or(0.0) * data / 1e9).round() * 1e9;
    match access {
        Access::Staging if site.storage.selection == Selector::None => data,
        Access::Pushdown if cache_hit_rate.is_none() => data * selection_ratio * event_ratio,
        _ => (data - hits) * selection_ratio,
    }
}

const SLACK: f64 = 1.0 + 1e-6;

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 40, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn bytes_are_conserved_within_every_capacity_and_the_bound(site in site(), seed in any::<u64>()) {
        use Resource::*;
        let outcome = simulate(&site, seed, true, &|| true).unwrap();
        let results = site.workload.result_size * site.num_jobs() as f64;
        let forth = [StorageLinks, Backbone, ComputeLinks].map(|link| (link, bytes_to_move(&site)));
        for (link, expected) in forth.into_iter().chain([(BackboneBack, results)]) {
            prop_assert!((outcome.loads[link as usize].bytes - expected).abs() <= 1e-6 * expected);
        }
        prop_assert!(outcome.loads[Backbone as usize].bytes <= site.network.backbone * outcome.seconds * SLACK);
        prop_assert!(outcome.loads.iter().all(|load| load.most <= SLACK));
        let Timeline { bin_seconds, busy } = outcome.timeline.unwrap();
        prop_assert!(busy.iter().flatten().all(|&seconds| seconds <= bin_seconds * SLACK));
        prop_assert!(analyse(&site).seconds <= outcome.seconds * SLACK);
    }
}
