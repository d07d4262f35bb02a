//! Cuts and mutations of our own fixtures give values or errors, and never a panic.

use std::path::Path;

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use skirret_fuzz::{read_metadata, read_tables};

/// Uncompressed, so that damage reaches the metadata's parsers.
const UNCOMPRESSED: [&str; 4] =
    ["objects-ttree", "objects-rntuple", "codec-none-ttree", "codec-none-rntuple"];
const OTHERS: [&str; 5] =
    ["split-ttree", "killed-ttree", "embedded-ttree", "offset-map-ttree", "histograms"];

fn fixture(stem: &str) -> Vec<u8> {
    std::fs::read(
        Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("../tests/fixtures/{stem}.root")),
    )
    .unwrap()
}

fn columns(bytes: &[u8]) -> Vec<Option<Vec<u8>>> {
    read_tables(bytes).unwrap_or_default().into_iter().map(Result::ok).collect()
}

fn config(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

#[test]
fn every_cut_of_a_closed_file_is_refused() {
    for stem in UNCOMPRESSED {
        let bytes = fixture(stem);
        assert!(columns(&bytes).iter().any(Option::is_some));
        assert!((0..bytes.len()).all(|len| read_tables(&bytes[..len]).is_err()), "{stem}");
    }
}

proptest! {
    #![proptest_config(config(600))]

    #[test]
    fn no_mutation_panics(
        stem in select([&UNCOMPRESSED[..], &OTHERS].concat()),
        changes in prop::collection::vec((any::<Index>(), prop_oneof![Just(0), Just(255), any::<u8>()]), 1..6),
    ) {
        let mut bytes = fixture(stem);
        for (place, byte) in changes {
            *place.get_mut(&mut bytes) = byte;
        }
        for error in [read_metadata(&bytes).err(), read_tables(&bytes).err()].into_iter().flatten() {
            prop_assert!(error.to_string().starts_with("input: "), "{error}");
        }
    }

    /// An RNTuple has a checksum on everything.
    #[test]
    fn a_damaged_rntuple_never_gives_other_values(place in any::<Index>(), bit in 0..8) {
        let mut bytes = fixture("codec-none-rntuple");
        let expected = columns(&bytes);
        *place.get_mut(&mut bytes) ^= 1u8 << bit;
        for (found, expected) in columns(&bytes).iter().zip(&expected) {
            prop_assert!(found.is_none() || found == expected);
        }
    }
}
