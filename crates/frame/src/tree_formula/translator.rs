//! Turns parsed formulas into steps.

use skirret_expr::{Expression, unknown_calls};

use super::instances::Instances;
use super::parser::Node;
use super::steps::{Operand, Steps};
use super::{Outcome, Translation, functions};
use crate::view::ENTRY_COLUMN;

/// A template of [`Steps::each`] numbers its operands with one digit.
const MAX_ARGUMENTS: usize = 10;

/// Emits the steps of formulas, and collects the stored columns that they read.
#[derive(Default)]
pub(super) struct Translator {
    pub steps: Steps,
    pub columns: Vec<String>,
}

/// The value of a subexpression in each instance.
pub(super) struct Value {
    pub operand: Operand,
    pub is_text: bool,
    /// Whether ROOT meets a computed index that is out of range, which makes the formula NaN.
    pub is_invalid: Option<Operand>,
}

impl From<Operand> for Value {
    fn from(operand: Operand) -> Self {
        Self { operand, is_text: false, is_invalid: None }
    }
}

impl Translator {
    pub(super) fn translate(
        mut self,
        formulas: &[Node],
        selection: Option<&Node>,
    ) -> Outcome<Translation> {
        let instances = self.instances(&formulas.iter().chain(selection).collect::<Vec<_>>())?;
        // ROOT computes a formula without arrays only for the first instance, which `Alt$` shows.
        let first = Instances::default();
        let mut result = |formula: &Node, if_invalid| {
            self.result(formula, if formula.varies() { &instances } else { &first }, if_invalid)
        };
        let mut values =
            formulas.iter().map(|formula| result(formula, "NAN")).collect::<Outcome<Vec<_>>>()?;
        let mut weights = selection.map(|selection| result(selection, "0")).transpose()?;
        let mask = weights.as_ref().map(|weights| self.steps.each("$0 != 0", &[weights]));
        let condition = match (instances.indices.first(), mask) {
            (None, mask) => self.steps.join("$0 && $1", instances.exists, mask),
            (Some(indices), mask) => {
                for column in values.iter_mut().chain(&mut weights) {
                    *column = self.steps.spread(column, indices);
                    if let Some(mask) = mask.as_ref().filter(|mask| mask.is_list) {
                        *column = self.steps.list(format!("{column}[{mask} != 0]"));
                    }
                }
                Some(self.steps.single(match mask {
                    Some(mask) if mask.is_list => format!("Any({mask})"),
                    Some(mask) => format!("{mask} && !{indices}.empty()"),
                    None => format!("!{indices}.empty()"),
                }))
            }
        };
        Ok(Translation {
            condition: condition
                .map(|condition| self.steps.single(format!("bool({condition})")).code),
            values: values.into_iter().map(|value| value.code).collect(),
            are_integers: formulas.iter().map(is_integer).collect(),
            weights: weights.map(|weights| weights.code),
            has_loop: !instances.indices.is_empty(),
            steps: self.steps.all,
            columns: self.columns,
        })
    }

    /// Emits the step for a whole formula's values, which are `if_invalid` where an index is bad.
    fn result(&mut self, node: &Node, instances: &Instances, if_invalid: &str) -> Outcome<Operand> {
        let Value { operand, is_invalid, .. } = self.number(node, instances)?;
        Ok(match is_invalid {
            Some(flag) => self.steps.each(&format!("If($0, {if_invalid}, $1)"), &[&flag, &operand]),
            None => self.steps.each("$0", &[&operand]),
        })
    }

    pub(super) fn number(&mut self, node: &Node, instances: &Instances) -> Outcome<Value> {
        need_number(self.value(node, instances)?)
    }

    fn value(&mut self, node: &Node, instances: &Instances) -> Outcome<Value> {
        Ok(match node {
            &Node::Number(number) => Operand::number(number).into(),
            Node::Text(text) => {
                let code = format!("std::string(\"{}\")", text.replace('\\', "\\\\"));
                Value { operand: self.steps.single(code), is_text: true, is_invalid: None }
            }
            Node::Counter(name) => self.counter(name, instances).into(),
            Node::Branch(branch) => self.branch(branch, instances)?,
            Node::Call(name, arguments) if name.ends_with('$') => {
                self.with_own_loop(name, arguments, instances)?.into()
            }
            Node::Call(name, arguments) => {
                let arguments = arguments.iter().map(|argument| self.value(argument, instances));
                let arguments = arguments.collect::<Outcome<_>>()?;
                self.apply(name, arguments)?
            }
            Node::Chain(first, others) => {
                let mut value = self.value(first, instances)?;
                for (operator, other) in others {
                    let other = self.value(other, instances)?;
                    value = self.apply(operator, vec![value, other])?;
                }
                value
            }
        })
    }

    fn counter(&mut self, name: &str, instances: &Instances) -> Operand {
        match (name, instances.indices.first()) {
            ("Entry$", _) => self.steps.single(format!("1. * {ENTRY_COLUMN}")),
            ("Length$", Some(indices)) => self.steps.single(format!("1. * {indices}.size()")),
            ("Length$", None) => Operand::number(1.0),
            (_, Some(indices)) => self.steps.list(format!("1. * Enumerate({indices})")),
            (_, None) => Operand::number(0.0),
        }
    }

    /// Applies an operator or a function.
    fn apply(&mut self, name: &str, arguments: Vec<Value>) -> Outcome<Value> {
        let is_invalid = self.any_invalid(name, &arguments);
        let operands: Vec<_> = arguments.iter().map(|argument| argument.operand.clone()).collect();
        let operands: Vec<_> = operands.iter().collect();
        let are_texts =
            matches!(&arguments[..], [first, second] if first.is_text && second.is_text);
        let template = match name {
            "==" | "!=" if are_texts => format!("$0 {name} $1"),
            "strstr" if are_texts && !operands.iter().any(|operand| operand.is_list) => {
                "$0.Contains($1)".into()
            }
            _ if operands.len() > MAX_ARGUMENTS => {
                return Err(format!("{name} has more than {MAX_ARGUMENTS} arguments"));
            }
            _ => {
                arguments.into_iter().try_for_each(|argument| need_number(argument).map(drop))?;
                let listed = numbered("$", operands.len());
                match functions::template(name, operands.len()) {
                    Some(template) => template,
                    None if !name
                        .starts_with(|first: char| first.is_alphabetic() || first == '_') =>
                    {
                        format!("$0 {name} $1")
                    }
                    None if is_built_in(name)? => format!("skirret::each::{name}({listed})"),
                    None => return Ok(Value { is_invalid, ..self.in_cpp(name, &operands).into() }),
                }
            }
        };
        Ok(Value { is_invalid, ..self.steps.each(&template, &operands).into() })
    }

    /// Combines the arguments' flags for bad indices. One counts only if ROOT evaluates that
    /// argument, which `&&`, `||` and `?:` may prevent.
    fn any_invalid(&mut self, operator: &str, arguments: &[Value]) -> Option<Operand> {
        let mut any = None;
        for (idx, argument) in arguments.iter().enumerate() {
            let Some(flag) = &argument.is_invalid else { continue };
            let template = match (operator, idx) {
                ("&&" | "?", 1) => "$0 && $1 != 0",
                ("||", 1) | ("?", 2) => "$0 && $1 == 0",
                _ => "$0",
            };
            let operands = [flag, &arguments[0].operand];
            let reached = self.steps.each(template, &operands[..template.matches('$').count()]);
            any = self.steps.join("$0 || $1", any, Some(reached));
        }
        any
    }

    /// Calls a function of the user's, or one of ROOT's that is not built in.
    fn in_cpp(&mut self, name: &str, operands: &[&Operand]) -> Operand {
        let list = operands.iter().find(|operand| operand.is_list);
        let code_of = |operand: &&Operand| match list {
            Some(list) => self.steps.spread(operand, list).code,
            None => operand.code.clone(),
        };
        let listed = operands.iter().map(code_of).collect::<Vec<_>>().join(", ");
        let code = match list {
            None => format!("double({name}({listed}))"),
            Some(_) => format!(
                "ROOT::VecOps::Map({listed}, []({}) {{ return double({name}({})); }})",
                numbered("double item_", operands.len()),
                numbered("item_", operands.len()),
            ),
        };
        self.steps.add(code, list.is_some(), false)
    }

    /// Translates `Sum$` and its kin, whose arguments have their own loop.
    fn with_own_loop(
        &mut self,
        name: &str,
        arguments: &[Node],
        outer: &Instances,
    ) -> Outcome<Operand> {
        let (formula, condition) = match (name, arguments) {
            ("Sum$" | "Length$" | "Min$" | "Max$", [formula]) => (formula, None),
            ("MinIf$" | "MaxIf$", [formula, condition]) => (formula, Some(condition)),
            ("Alt$", [formula, _]) => (formula, None),
            _ => return Err(format!("there is no {name} of {} arguments", arguments.len())),
        };
        let values = self.selected_values(formula, condition)?;
        Ok(match name {
            "Sum$" => self.steps.single(format!("Sum({values})")),
            "Length$" => self.steps.single(format!("1. * {values}.size()")),
            "Alt$" => {
                let inner = self.instances(&[&arguments[1]])?;
                if inner.exists.is_some() || !inner.indices.is_empty() {
                    return Err("the second argument of Alt$ cannot be an array".into());
                }
                let alternative = self.result(&arguments[1], &inner, "NAN")?;
                let iteration = self.counter("Iteration$", outer);
                self.steps.take(&values, &iteration, &alternative.code)
            }
            _ => self.steps.single(format!("{values}.empty() ? 0. : {}({values})", &name[..3])),
        })
    }

    /// A list of the formula's values in a loop of its own, where `condition` holds.
    fn selected_values(&mut self, formula: &Node, condition: Option<&Node>) -> Outcome<Operand> {
        let instances =
            self.instances(&[formula].into_iter().chain(condition).collect::<Vec<_>>())?;
        let like = match (instances.indices.first(), &instances.exists) {
            (Some(indices), _) => indices.clone(),
            (None, Some(exists)) => self.steps.list(format!("Range({exists})")),
            (None, None) => self.steps.list("Range(1)".into()),
        };
        let values = self.result(formula, &instances, "NAN")?;
        let values = self.steps.spread(&values, &like);
        let Some(condition) = condition else { return Ok(values) };
        let mask = self.result(condition, &instances, "0")?;
        let mask = self.steps.spread(&mask, &like);
        Ok(self.steps.list(format!("{values}[{mask} != 0]")))
    }
}

fn need_number(value: Value) -> Outcome<Value> {
    let problem = "a string can only be compared with another, or searched with strstr";
    if value.is_text { Err(problem.into()) } else { Ok(value) }
}

fn is_built_in(function: &str) -> Outcome<bool> {
    let call = Expression::parse(&format!("skirret::each::{function}()"));
    let is_type = ["float", "double", "bool", "long", "unsigned"].contains(&function);
    let call = call.ok().filter(|_| !is_type);
    let call = call.ok_or_else(|| format!("a formula has no function \"{function}\""))?;
    Ok(unknown_calls(&call).next().is_none())
}

/// `prefix0, prefix1` and so on.
fn numbered(prefix: &str, count: usize) -> String {
    (0..count).map(|idx| format!("{prefix}{idx}")).collect::<Vec<_>>().join(", ")
}

fn is_integer(formula: &Node) -> bool {
    match formula {
        Node::Branch(branch) => branch.holds_integers(),
        Node::Counter(_) => true,
        Node::Call(name, arguments) => {
            name == "Length$" || (name == "Alt$" && is_integer(&arguments[0]))
        }
        _ => false,
    }
}
