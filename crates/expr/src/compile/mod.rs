//! Types expressions by the rules of C++, and lowers them to instructions in the same pass.
//!
//! Lists exist only here: a [`Term`] says which flat arrays make up a value. So two lists that
//! share their offsets also share everything that is computed from those.

mod cmath;
mod constants;
mod faults;
mod functions;
mod indexing;
mod operators;
mod physics;
mod scope;
mod term;
mod vecops;

use std::collections::HashMap;

pub use constants::is_constant_name;
pub use scope::Scope;
use skirret_column::{DType, Layout, PartId};
pub use term::Type;

use self::scope::Scopes;
use self::term::{Shape, Term};
use crate::fault::Site;
use crate::program::{Assembler, FaultOp, Op, Reg};
use crate::syntax::{Node, NodeKind};
use crate::{Error, Expression, OutputId, Program};

/// How much of an expression a fault's message quotes.
const QUOTED_CHARS: usize = 200;

/// A typing error's message. The caller adds the place.
type Typed<T> = Result<T, String>;

/// One value for each entry of a scope.
#[derive(Clone, Debug)]
pub struct Value {
    term: Term,
    scope: Scope,
}

/// Builds one [`Program`] from any number of expressions, filters and outputs.
pub struct Compiler {
    asm: Assembler,
    scopes: Scopes,
    /// The scope, the expression and the piece of it that are being compiled.
    scope: Scope,
    expression: String,
    piece: String,
    ignore_bounds: bool,
    choices: HashMap<Reg, vecops::Choice>,
    sites: Vec<Site>,
    site_codes: HashMap<Site, u32>,
    consumers: Vec<String>,
    /// The instructions that run for their effect.
    roots: Vec<Reg>,
    num_outputs: usize,
}

impl Compiler {
    /// With `ignore_bounds`, an index out of range gives zero and no fault.
    pub fn new(ignore_bounds: bool) -> Self {
        let mut asm = Assembler::default();
        Self {
            scopes: Scopes::new(asm.emit(Op::Entries, &[], DType::U32)),
            asm,
            scope: Scope::ALL,
            expression: String::new(),
            piece: String::new(),
            ignore_bounds,
            choices: HashMap::new(),
            sites: Vec::new(),
            site_codes: HashMap::new(),
            consumers: Vec::new(),
            roots: Vec::new(),
            num_outputs: 0,
        }
    }

    /// Reads a numeric column for the entries of `scope`. `offsets_scope` gives, for each offsets part, a
    /// scope that contains those of all the columns that share it.
    pub fn column(
        &mut self,
        layout: &Layout,
        scope: Scope,
        offsets_scope: &dyn Fn(PartId) -> Scope,
    ) -> Value {
        let entries = self.scopes.positions(&mut self.asm, Scope::ALL, scope);
        Value { term: self.read(layout, entries, offsets_scope), scope }
    }

    fn read(
        &mut self,
        layout: &Layout,
        wanted: Reg,
        offsets_scope: &dyn Fn(PartId) -> Scope,
    ) -> Term {
        match layout {
            Layout::Numbers { part, dtype } => {
                self.asm.emit(Op::ReadNumbers(*part), &[wanted], *dtype).into()
            }
            Layout::Record(_) | Layout::Union(_) => {
                unreachable!("only numeric columns are compiled")
            }
            Layout::List { offsets, items, .. } => {
                let rows = self.scopes.rows(offsets_scope(*offsets));
                let whole = self.asm.emit(Op::ReadOffsets(*offsets), &[rows], DType::U32);
                let (offsets, wanted) = self.take_lists(whole, wanted);
                Term::list(offsets, self.read(items, wanted, offsets_scope), None)
            }
        }
    }

    /// Evaluates `expression` for the entries of `scope`. The values that `named` gives must
    /// belong to that scope or to one that contains it.
    pub fn expression<'a>(
        &mut self,
        expression: &Expression,
        scope: Scope,
        named: &dyn Fn(&str) -> Option<&'a Value>,
    ) -> Result<Value, Error> {
        self.scope = scope;
        self.expression = quoted(expression.text());
        let mut stack: Vec<Term> = Vec::new();
        for node in &expression.nodes {
            self.piece = quoted(&expression.text()[node.span.start..node.span.end]);
            let operands = stack.split_off(stack.len() - node.num_operands);
            let term = self.node(node, &operands, named);
            stack.push(term.map_err(|message| expression.error_at(node.focus, message))?);
        }
        let mut term = stack.pop().expect("the parser accepts no empty expression");
        // ROOT computes a defined column before the expression that names it, guard or not.
        term.faults = term.faults.map(|faults| self.fault_op(FaultOp::Stick, &[faults]));
        Ok(Value { term, scope })
    }

    fn node<'a>(
        &mut self,
        node: &Node,
        operands: &[Term],
        named: &dyn Fn(&str) -> Option<&'a Value>,
    ) -> Typed<Term> {
        match &node.kind {
            NodeKind::Literal(constant) => Ok(self.asm.constant(*constant).into()),
            NodeKind::Name(name) => match (named(name), constants::named(name)) {
                (Some(value), _) => Ok(self.narrowed(value)),
                (None, Some(constant)) => Ok(self.asm.constant(constant).into()),
                (None, None) => Err(format!("unknown column \"{name}\"")),
            },
            NodeKind::Unary(operator) => self.unary(*operator, &operands[0]),
            NodeKind::Binary(operator) => self.binary(*operator, operands),
            NodeKind::Conditional => self.conditional(&operands[0], &operands[1], &operands[2]),
            NodeKind::Cast(dtype) => self.converted(&operands[0], *dtype, "a cast"),
            NodeKind::Index => self.index(&operands[0], &operands[1]),
            NodeKind::Call(name) => self.call(name, operands),
            NodeKind::Method(name) => self.method(name, &operands[0], &operands[1..]),
        }
    }

    /// The value for just the entries of the current scope.
    fn narrowed(&mut self, value: &Value) -> Term {
        if value.scope == self.scope {
            return value.term.clone();
        }
        let positions = self.scopes.positions(&mut self.asm, value.scope, self.scope);
        self.take(&value.term, positions)
    }

    /// An array with an element for each entry of the current scope, even if `reg` is a constant.
    fn for_each_row(&mut self, reg: Reg) -> Reg {
        self.asm.spelled_out(reg, self.scopes.rows(self.scope))
    }

    pub fn type_of(&self, value: &Value) -> Type {
        self.term_type(&value.term)
    }

    /// The scope of the entries for which `condition` is true. It must be a number.
    pub fn filter(&mut self, condition: &Value, consumer: String) -> Option<Scope> {
        let Shape::Number(number) = condition.term.shape else { return None };
        self.scope = condition.scope;
        self.check(&condition.term, consumer);
        let mask = self.asm.cast(number, DType::Bool);
        let mask = self.for_each_row(mask);
        let kept = self.asm.emit(Op::Nonzero, &[mask], DType::U32);
        Some(self.scopes.child(condition.scope, kept))
    }

    /// Asks for one array for each of `values`, with lists flattened. The arrays pair up: a number
    /// is repeated for each item of the lists beside it. With no values, this only counts.
    pub fn output_flat(&mut self, values: &[&Value], scope: Scope, label: &str) -> OutputId {
        self.scope = scope;
        (self.expression, self.piece) = (quoted(label), quoted(label));
        let terms: Vec<Term> = values.iter().map(|value| self.narrowed(value)).collect();
        let mut arrays = Vec::new();
        let paired = self.map(&terms, &mut |this, numbers| {
            let is_array = |reg: &&Reg| this.asm.as_constant(**reg).is_none();
            let like = numbers.iter().find(is_array).copied().unwrap_or(this.scopes.rows(scope));
            arrays.extend(numbers.iter().map(|&number| this.asm.spelled_out(number, like)));
            like
        });
        self.check(&paired, format!("the result for {label}"));
        self.output(arrays)
    }

    /// Asks for the offsets of each level of lists in `value`, outermost first, and its numbers.
    pub fn output_nested(&mut self, value: &Value, scope: Scope, label: &str) -> OutputId {
        self.scope = scope;
        let mut term = self.narrowed(value);
        self.check(&term, format!("the result for {label}"));
        let mut arrays = Vec::new();
        while let Some(list) = self.as_list(&term) {
            arrays.push(list.offsets);
            term = list.items;
        }
        arrays.push(self.for_each_row(term.number()));
        self.output(arrays)
    }

    /// Asks for the positions in the batch of the entries of `scope`.
    pub fn output_entries(&mut self, scope: Scope) -> OutputId {
        self.scope = scope;
        let entries = self.scopes.positions(&mut self.asm, Scope::ALL, scope);
        self.output(vec![entries])
    }

    fn output(&mut self, mut args: Vec<Reg>) -> OutputId {
        let id = OutputId(self.num_outputs);
        self.num_outputs += 1;
        args.insert(0, self.scopes.rows(self.scope));
        self.roots.push(self.asm.emit(Op::Output(id), &args, DType::U32));
        id
    }

    fn check(&mut self, term: &Term, consumer: String) {
        let Some(faults) = self.all_faults(term) else { return };
        let entries = self.scopes.positions(&mut self.asm, Scope::ALL, self.scope);
        let check = self.asm.emit(Op::Check(self.consumers.len()), &[faults, entries], DType::U32);
        self.roots.push(check);
        self.consumers.push(consumer);
    }

    pub fn finish(self) -> Program {
        Program {
            steps: self.asm.schedule(&self.roots),
            sites: self.sites,
            consumers: self.consumers,
        }
    }
}

fn quoted(text: &str) -> String {
    let mut chars = text.trim().chars();
    let start: String = chars.by_ref().take(QUOTED_CHARS).collect();
    start + chars.next().map_or("", |_| "...")
}
