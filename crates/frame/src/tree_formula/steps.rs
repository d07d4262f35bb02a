//! The steps that a translation emits. Equal ones are emitted once.

use std::collections::HashMap;
use std::fmt;

/// A column to define.
pub struct FormulaStep {
    pub name: String,
    pub code: String,
    /// False if it calls a function that only the C++ compiler knows.
    pub is_built_in: bool,
}

/// The name of a step or of a stored column, or a literal.
#[derive(Clone, PartialEq)]
pub(super) struct Operand {
    pub code: String,
    pub is_list: bool,
}

impl Operand {
    pub(super) fn number(number: f64) -> Self {
        Self { code: format!("{number:e}"), is_list: false }
    }
}

impl fmt::Display for Operand {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.code)
    }
}

/// The steps emitted so far, indexed by their code.
#[derive(Default)]
pub(super) struct Steps {
    pub all: Vec<FormulaStep>,
    idx_by_code: HashMap<String, usize>,
}

impl Steps {
    pub(super) fn add(&mut self, code: String, is_list: bool, is_built_in: bool) -> Operand {
        let idx = *self.idx_by_code.entry(code.clone()).or_insert(self.all.len());
        if idx == self.all.len() {
            self.all.push(FormulaStep { name: format!("formula_{idx}_"), code, is_built_in });
        }
        Operand { code: self.all[idx].name.clone(), is_list }
    }

    pub(super) fn single(&mut self, code: String) -> Operand {
        self.add(code, false, true)
    }

    pub(super) fn list(&mut self, code: String) -> Operand {
        self.add(code, true, true)
    }

    /// Computes `template` for each instance, as doubles. In it, `$0` is the first operand, and
    /// `If` is a `?:` that takes lists.
    pub(super) fn each(&mut self, template: &str, operands: &[&Operand]) -> Operand {
        let template = template.replace("If(", "skirret::each::skirret::detail::If(");
        let mut fragments = template.split('$');
        let mut code = format!("1. * ({}", fragments.next().unwrap_or_default());
        for fragment in fragments {
            code += &operands[usize::from(fragment.as_bytes()[0] - b'0')].code;
            code += &fragment[1..];
        }
        self.add(code + ")", operands.iter().any(|operand| operand.is_list), true)
    }

    /// Combines two operands by `template`. If one is None, it returns the other.
    pub(super) fn join(
        &mut self,
        template: &str,
        first: Option<Operand>,
        second: Option<Operand>,
    ) -> Option<Operand> {
        match (first, second) {
            (Some(first), Some(second)) => Some(self.each(template, &[&first, &second])),
            (first, second) => first.or(second),
        }
    }

    /// The items of `list` at `positions`, and `default` where it has none.
    pub(super) fn take(&mut self, list: &Operand, positions: &Operand, default: &str) -> Operand {
        match positions.is_list {
            true => self.list(format!("Take({list}, {positions}, {default})")),
            false => self.single(format!("{list}.at({positions}, {default})")),
        }
    }

    /// Broadcasts `value` to a list that is as long as `like`.
    pub(super) fn spread(&mut self, value: &Operand, like: &Operand) -> Operand {
        if value.is_list { value.clone() } else { self.each("If(true, $0, $1)", &[value, like]) }
    }
}
