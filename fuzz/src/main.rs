//! libFuzzer's entry point. `SKIRRET_FUZZ_TARGET` names the target; `fuzz/run` sets it.

#![no_main]

use std::sync::LazyLock;

static TARGET: LazyLock<fn(&[u8])> =
    LazyLock::new(|| match std::env::var("SKIRRET_FUZZ_TARGET").as_deref() {
        Ok("container") => |input| drop(skirret_fuzz::list_objects(input)),
        Ok("streamers") => |input| drop(skirret_fuzz::read_metadata(input)),
        Ok("ttree" | "rntuple") => |input| drop(skirret_fuzz::read_tables(input)),
        Ok("expression") => |input| drop(skirret_fuzz::evaluate(&String::from_utf8_lossy(input))),
        Ok("request") => |input| drop(skirret_fuzz::answer(input)),
        _ => panic!("SKIRRET_FUZZ_TARGET names no target"),
    });

libfuzzer_sys::fuzz_target!(|input: &[u8]| TARGET(input));
