//! Random expressions give the same bits with wide vectors and without, and never a panic.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use skirret_column::simd::at_baseline;
use skirret_fuzz::evaluate;

const LEAVES: [&str; 14] =
    ["x", "i", "u", "b", "v", "k", "w", "v", "k", "0", "1", "2", "-1", "2.4"];
/// Each `#` is an operand.
const FORMS: [&str; 30] = [
    "(# + #)",
    "(# * #)",
    "(# / #)",
    "(# % #)",
    "(# < #)",
    "(# == #)",
    "(# && #)",
    "(# || #)",
    "(# & #)",
    "(# >> #)",
    "!#",
    "(-#)",
    "(b ? # : #)",
    "(int)(#)",
    "(#)[#]",
    "(#).size()",
    "(#).at(#, #)",
    "abs(#)",
    "floor(#)",
    "Sum(#)",
    "Any(#)",
    "Max(#)",
    "ArgMin(#)",
    "Take(#, #)",
    "Take(#, #, #)",
    "Concatenate(#, #)",
    "Combinations(#, #)",
    "Combinations(#, 3)[1]",
    "Take(#, Combinations(v, 2)[0])",
    "DeltaPhi(#, #)",
];

fn expressions() -> impl Strategy<Value = String> {
    select(&LEAVES[..]).prop_map(String::from).prop_recursive(3, 16, 3, |operand| {
        (select(&FORMS[..]), [operand.clone(), operand.clone(), operand]).prop_map(
            |(form, operands)| {
                operands
                    .iter()
                    .fold(form.to_owned(), |text, operand| text.replacen('#', operand, 1))
            },
        )
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 5000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn every_instruction_set_agrees(text in expressions()) {
        prop_assert_eq!(evaluate(&text), at_baseline(|| evaluate(&text)));
    }
}
