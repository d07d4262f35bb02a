//! Translates `TTreeFormula`, the language of `TTree::Draw`, aliases and indices, into expressions.
//!
//! A formula computes in doubles, and yields 0 for most of what has no finite result. It loops over
//! the arrays that it names, so an entry has any number of *instances*. Each operation becomes one
//! step, whose value is a number, or a list with an item for each instance.

mod functions;
mod instances;
mod names;
mod parser;
mod steps;
mod translator;

use self::names::Names;
pub(crate) use self::names::{NumberColumns, TreeNames};
use self::parser::Parser;
pub use self::steps::FormulaStep;
use self::translator::Translator;

/// A result whose error says what is wrong with a formula.
type Outcome<T> = Result<T, String>;

/// Formulas that share one loop, as the steps of a frame. The other fields name steps.
pub struct Translation {
    pub steps: Vec<FormulaStep>,
    /// The stored columns that the steps read.
    pub columns: Vec<String>,
    /// The step that says whether an entry has a selected instance. None if every entry has.
    pub condition: Option<String>,
    /// Each formula's values for the selected instances of the entries that meet the condition.
    pub values: Vec<String>,
    /// Whether ROOT gives each formula an axis with whole bins.
    pub are_integers: Vec<bool>,
    /// The selection's values for the same instances.
    pub weights: Option<String>,
    /// Whether the values and the weights are lists.
    pub has_loop: bool,
}

/// Translates formulas that share a loop, and any selection, into steps.
pub(crate) fn translate(
    formulas: &[String],
    selection: Option<&str>,
    names: &dyn Names,
) -> Outcome<Translation> {
    let parse = |text: &str| {
        Parser::parse(text, names).map_err(|mistake| format!("in the formula `{text}`: {mistake}"))
    };
    let formulas = formulas.iter().map(|text| parse(text)).collect::<Outcome<Vec<_>>>()?;
    let selection = selection.map(parse).transpose()?;
    Translator::default().translate(&formulas, selection.as_ref())
}

/// Translates a formula into one built-in expression. None unless it has one value for each entry.
pub(crate) fn as_expression(formula: &str, names: &dyn Names) -> Option<String> {
    let Translation { steps, values, condition, .. } =
        translate(&[formula.into()], None, names).ok()?;
    let statement = |FormulaStep { name, code, is_built_in }| {
        (is_built_in && condition.is_none()).then(|| format!("auto {name} = {code};\n"))
    };
    let statements: String = steps.into_iter().map(statement).collect::<Option<_>>()?;
    Some(format!("{statements}return {};", values[0]))
}
