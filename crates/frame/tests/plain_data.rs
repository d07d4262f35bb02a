//! Plans and partials are plain data, which can travel to another process.

use std::sync::Arc;

use serde_json::json;
use skirret_frame::code::Linker;
use skirret_frame::{
    Dataset, Files, Graph, Hooks, Member, NodeId, Partial, Plan, Settings, Skips, run,
};
use skirret_scan::Fetcher;

fn dataset() -> Arc<Dataset> {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/fixtures/pages-ttree.root");
    let member = Member { path: path.into(), table: "t".into(), ..Member::default() };
    Dataset::new(Files::new(vec![member], Fetcher::plain(), None), Vec::new(), Skips::Nothing)
        .unwrap()
}

fn plan() -> Plan {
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
        json!({"node": node, "kind": "histogram", "columns": ["third_of_i", "x"], "axes": [{"bins": 7}]}),
    ];
    graph.plan(actions.map(|action| serde_json::from_value(action).unwrap()).into()).unwrap()
}

fn results(plan: Plan) -> skirret_frame::Result<Vec<Partial>> {
    let settings = Settings {
        linker: &Linker::default(),
        threads: 2,
        first_slot: None,
        keeps_order: true,
        batch_entries: 64,
    };
    run(plan, &dataset(), settings, Hooks { monitor: &mut |_| true, warn: &drop, drain: None })
}

#[test]
fn both_survive_a_round_trip() {
    let sent = serde_json::from_str(&serde_json::to_string(&plan()).unwrap()).unwrap();
    let returned: Vec<Partial> =
        serde_json::from_str(&serde_json::to_string(&results(sent).unwrap()).unwrap()).unwrap();
    assert_eq!(returned[0], Partial::Count(100));
    assert_eq!(returned, results(plan()).unwrap());
}

#[test]
fn a_plan_of_another_version_is_refused() {
    let mut plan = serde_json::to_value(plan()).unwrap();
    plan["version"] = json!(99);
    let error = results(serde_json::from_value(plan).unwrap()).unwrap_err();
    assert!(error.to_string().contains("version 99"), "{error}");
}
