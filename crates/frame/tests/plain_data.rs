//! Plans and partials are plain data, which can travel to another process.

use std::sync::Arc;

use serde_json::json;
use skirret_frame::code::Linker;
use skirret_frame::{
    Dataset, Files, Graph, Job, Member, NodeId, Partial, Plan, Settings, Skips, Value, run,
};
use skirret_scan::Fetcher;

fn dataset() -> Arc<Dataset> {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/fixtures/pages-ttree.root");
    let member = Member { path: path.into(), table: "t".into(), ..Member::default() };
    Dataset::new(Files::new(vec![member], Fetcher::plain(), None), Vec::new(), Skips::Nothing)
        .unwrap()
}

fn plan(axis: serde_json::Value) -> Plan {
    let mut graph = Graph::new(dataset(), Arc::default(), false).unwrap();
    let steps = [
        json!({"kind": "define", "name": "third_of_i", "expression": "i / 3."}),
        json!({"kind": "filter", "expression": "i < 100"}),
    ];
    let node = steps.into_iter().fold(NodeId::SOURCE, |node, step| {
        graph.add(node, serde_json::from_value(step).unwrap()).unwrap()
    });
    let actions = [
        json!({"node": node, "kind": "count", "columns": []}),
        json!({"node": node, "kind": "take", "columns": ["floats"]}),
        json!({"node": node, "kind": "histogram", "columns": ["third_of_i", "x"], "axes": [axis]}),
    ];
    graph.plan(actions.map(|action| serde_json::from_value(action).unwrap()).into()).unwrap()
}

/// Runs a plan, and returns its encoded partials.
fn results(plan: Plan) -> skirret_frame::Result<Vec<u8>> {
    let settings = Settings {
        threads: 2,
        first_slot: None,
        keeps_order: true,
        batch_entries: 64,
        cached_range_entries: 1000,
    };
    let dataset = dataset();
    let linker = Linker::default();
    let ran = run(vec![(plan, Job::new(&dataset, &linker))], settings, &mut |_| true)?.remove(0)?;
    Ok(encoded(&ran.partials))
}

fn encoded(partials: &[Partial]) -> Vec<u8> {
    let mut bytes = Vec::new();
    partials.iter().for_each(|partial| partial.encode(&mut bytes));
    bytes
}

#[test]
fn both_survive_a_round_trip() {
    let plan = plan(json!({"bins": 7, "low": 0, "high": 9}));
    let sent = serde_json::from_str(&serde_json::to_string(&plan).unwrap()).unwrap();
    let bytes = results(sent).unwrap();
    let mut returned = plan.decode(&bytes).unwrap();
    assert_eq!(encoded(&returned), results(plan.clone()).unwrap());
    assert!(matches!(returned.remove(0).finish(), Value::Integer(100)));
    assert!(plan.decode(&bytes[1..]).is_none());
}

#[test]
fn a_plan_of_another_version_is_refused() {
    let mut plan = serde_json::to_value(plan(json!({"bins": 7}))).unwrap();
    plan["version"] = json!(99);
    let error = results(serde_json::from_value(plan).unwrap()).unwrap_err();
    assert!(error.to_string().contains("version 99"), "{error}");
}
