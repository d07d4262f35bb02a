//! Tests which bytes are read, and the readers that only Rust has.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use skirret_column::{Layout, Selection};
use skirret_scan::{File, Result, Source as _, Table};
use skirret_store::Source;

/// 400 entries in tiny pages. The column `i` is the entry's number.
const STEMS: [&str; 2] = ["pages-ttree", "pages-rntuple"];

struct Counting(Vec<u8>, Arc<AtomicUsize>);

impl Source for Counting {
    fn size(&self) -> u64 {
        self.0.size()
    }

    fn read_at(&self, offset: u64, out: &mut [u8]) -> io::Result<()> {
        self.1.fetch_add(1, Relaxed);
        self.0.read_at(offset, out)
    }
}

/// Opens a fixture's table, with a counter of the reads from then on.
fn open(stem: &str) -> (Arc<Table>, Arc<AtomicUsize>) {
    let path = format!("{}/../../tests/fixtures/{stem}.root", env!("CARGO_MANIFEST_DIR"));
    let reads = Arc::new(AtomicUsize::new(0));
    let source = Counting(std::fs::read(path).unwrap(), Arc::clone(&reads));
    let table = File::from_source(stem.into(), Box::new(source)).unwrap().table("t").unwrap();
    reads.store(0, Relaxed);
    (Arc::new(table), reads)
}

fn scan(table: &Arc<Table>, batch_entries: u64, survives: impl Fn(u64) -> bool) -> Vec<i32> {
    let Layout::Numbers { part, .. } = table.computable_layout("i").unwrap() else { panic!() };
    let mut scanner = Arc::clone(table).reader(false);
    let mut next = 0;
    let mut values = Vec::new();
    while next < table.num_entries() {
        let end = next + scanner.start_batch(next..next + batch_entries) as u64;
        let mask: Vec<u8> = (next..end).map(|entry| survives(entry).into()).collect();
        values
            .extend(scanner.numbers(part, &Selection::from_mask(&mask)).unwrap().as_slice::<i32>());
        next = end;
    }
    values
}

#[test]
fn each_page_is_read_once_whatever_the_batches() {
    for (stem, batch_entries) in STEMS.into_iter().flat_map(|stem| [(stem, 7), (stem, 400)]) {
        let (table, reads) = open(stem);
        let num_pages =
            table.chunks([table.computable_layout("i").unwrap()].iter()).unwrap().concat().len();
        assert_eq!(scan(&table, batch_entries, |_| true), (0..400).collect::<Vec<_>>());
        assert!(num_pages > 3);
        assert_eq!(reads.load(Relaxed), num_pages, "{stem}");
    }
}

#[test]
fn a_page_without_survivors_is_not_read() {
    for stem in STEMS {
        let (table, reads) = open(stem);
        assert_eq!(scan(&table, 400, |entry| entry == 0 || entry == 399), [0, 399]);
        assert_eq!(reads.load(Relaxed), 2, "{stem}");
    }
}

#[test]
fn events_come_one_by_one_across_pages() {
    for stem in STEMS {
        let (table, _) = open(stem);
        let values: Result<Vec<i32>> = table.events("i").unwrap().collect();
        assert_eq!(values.unwrap(), (0..400).collect::<Vec<_>>());
    }
}

#[test]
fn a_visit_goes_on_where_iteration_stopped() {
    for stem in STEMS {
        let (table, _) = open(stem);
        let mut events = table.events::<i32>("i").unwrap();
        let mut rest = Vec::new();
        assert_eq!(events.nth(2).unwrap().unwrap(), 2);
        events.visit(|value| rest.push(value)).unwrap();
        assert_eq!(rest, (3..400).collect::<Vec<_>>());
    }
}

#[test]
fn events_of_another_type_are_refused() {
    let (table, _) = open("pages-ttree");
    for name in ["i", "floats"] {
        let error = table.events::<f32>(name).err().unwrap();
        assert!(error.to_string().contains("one float in each entry"), "{error}");
    }
}
