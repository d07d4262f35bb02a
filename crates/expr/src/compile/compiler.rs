//! The compiler's state. The other files of this module add its methods, topic by topic.

use std::collections::HashMap;
use std::sync::Arc;

use skirret_column::DType;

use super::choice::Choice;
use super::scope::{Scope, Scopes};
use crate::fault::Site;
use crate::program::{Assembler, Op, Reg};
use crate::{Expression, Program};

/// How many characters of an expression a fault's message quotes.
const QUOTED_CHARS: usize = 200;

/// Builds one [`Program`] from any number of expressions, filters and outputs.
pub struct Compiler {
    pub(super) asm: Assembler,
    pub(super) scopes: Scopes,
    /// The scope, the expression and the subexpression that are being compiled.
    pub(super) scope: Scope,
    pub(super) expression: String,
    pub(super) subexpression: String,
    pub(super) ignore_bounds: bool,
    /// The registers that hold the indices of combinations.
    pub(super) choices: HashMap<Reg, Choice>,
    /// The built-in formulas that have been parsed, by their text.
    pub(super) formulas: HashMap<&'static str, Arc<Expression>>,
    pub(super) sites: Vec<Site>,
    pub(super) site_codes: HashMap<Site, u32>,
    pub(super) consumers: Vec<String>,
    /// The instructions that run for their effect.
    pub(super) roots: Vec<Reg>,
    pub(super) num_outputs: usize,
}

impl Compiler {
    /// Starts a program. With `ignore_bounds`, an index out of range gives zero, not a fault.
    pub fn new(ignore_bounds: bool) -> Self {
        let mut asm = Assembler::default();
        Self {
            scopes: Scopes::new(asm.emit(Op::Entries, &[], DType::U32)),
            asm,
            scope: Scope::ALL,
            expression: String::new(),
            subexpression: String::new(),
            ignore_bounds,
            choices: HashMap::new(),
            formulas: HashMap::new(),
            sites: Vec::new(),
            site_codes: HashMap::new(),
            consumers: Vec::new(),
            roots: Vec::new(),
            num_outputs: 0,
        }
    }

    /// Sets the scope to compile for, and the text that faults are blamed on.
    pub(super) fn start(&mut self, scope: Scope, text: &str) {
        self.scope = scope;
        self.expression = quoted(text);
        self.subexpression = quoted(text);
    }

    /// Expands a constant to an array with an element for each entry of the current scope.
    pub(super) fn for_each_row(&mut self, reg: Reg) -> Reg {
        self.asm.materialized(reg, self.scopes.rows(self.scope))
    }

    /// Schedules the instructions that the filters and outputs need, and drops the rest.
    pub fn finish(self) -> Program {
        Program {
            steps: self.asm.schedule(&self.roots),
            tables: self.asm.tables,
            sites: self.sites,
            consumers: self.consumers,
        }
    }
}

pub(super) fn quoted(text: &str) -> String {
    let mut chars = text.trim().chars();
    let start: String = chars.by_ref().take(QUOTED_CHARS).collect();
    start + chars.next().map_or("", |_| "...")
}
