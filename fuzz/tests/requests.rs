//! No change to a request makes the storage server panic.

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};
use skirret_fuzz::answer;

const REQUEST: &str = include_str!("../request.json");

/// Those of all that is inside `value`.
fn pointers(value: &Value, own: &str, found: &mut Vec<String>) {
    let mut visit = |key: &dyn std::fmt::Display, inner| {
        found.push(format!("{own}/{key}"));
        pointers(inner, &format!("{own}/{key}"), found);
    };
    match value {
        Value::Array(items) => items.iter().enumerate().for_each(|(idx, item)| visit(&idx, item)),
        Value::Object(members) => members.iter().for_each(|(key, member)| visit(key, member)),
        _ => {}
    }
}

/// Puts something of the same kind in one place: from elsewhere in the request, or an extreme.
fn change(request: &mut Value, place: Index, choice: Index) {
    let mut all = Vec::new();
    pointers(request, "", &mut all);
    let extremes =
        json!([-1, 0, 1e308, u64::MAX, 70, "", "nothing", "Bool", "rdfslot_", [], {"Object": 0}]);
    let inside = all.iter().filter_map(|pointer| request.pointer(pointer));
    let is_alike = |other: &&Value| {
        std::mem::discriminant(*other)
            == std::mem::discriminant(request.pointer(place.get::<String>(&all)).unwrap())
    };
    let options: Vec<_> =
        inside.chain(extremes.as_array().unwrap()).filter(is_alike).cloned().collect();
    *request.pointer_mut(place.get::<String>(&all)).unwrap() = choice.get(&options).clone();
}

#[test]
fn the_request_itself_is_answered() {
    answer(REQUEST.as_bytes()).unwrap();
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1500, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn a_changed_one_is_answered_or_declined(changes in prop::collection::vec(any::<(Index, Index)>(), 1..4)) {
        let mut request: Value = serde_json::from_str(REQUEST).unwrap();
        changes.into_iter().for_each(|(place, choice)| change(&mut request, place, choice));
        let outcome = answer(request.to_string().as_bytes());
        prop_assert!(outcome.is_err() || outcome.is_ok_and(|bytes| bytes.starts_with(b"\x28\xb5\x2f\xfd")));
    }
}
