//! Types expressions by the rules of C++, and lowers them to instructions in the same pass.
//!
//! Lists exist only here: a [`Term`] says which flat arrays make up a value. So two lists that
//! share their offsets also share everything that is computed from those.

mod calls;
mod cmath;
mod combinations;
mod constants;
mod construction;
mod extras;
mod faults;
mod functions;
mod indexing;
mod library;
mod lookups;
mod loops;
mod methods;
mod objects;
mod operators;
mod outputs;
mod physics;
mod records;
mod reorder;
mod scope;
mod term;
mod texts;
mod validity;
mod vecops;
mod vectors;

use std::collections::HashMap;
use std::sync::Arc;

pub use calls::{Call, Called, LoopCall};
pub use constants::is_constant_name;
pub use functions::{check_calls, unknown_calls};
pub use scope::Scope;
use skirret_column::{DType, Layout, ListKind, PartId, Type};

use self::scope::Scopes;
use self::term::{Shape, Term};
use crate::fault::{Cause, Site};
use crate::program::{Assembler, Comparison, Constant, FaultOp, Op, Reg};
use crate::syntax::{Node, NodeKind};
use crate::{Error, Expression, Flattened, Program, Span, type_in_expressions};

/// How many characters of an expression a fault's message quotes.
const QUOTED_CHARS: usize = 200;

/// A result whose error is the message of a type error. The caller adds the span.
type Typed<T> = Result<T, String>;

/// A compiled column: one value for each entry of a scope.
#[derive(Clone, Debug)]
pub struct Value {
    term: Term,
    scope: Scope,
    /// If the numbers are the addresses of C++ objects, the number of their [opaque
    /// type](skirret_column::Type::Opaque).
    object: Option<usize>,
}

impl Value {
    fn new(term: Term, scope: Scope) -> Self {
        Self { term, scope, object: None }
    }
}

/// Builds one [`Program`] from any number of expressions, filters and outputs.
pub struct Compiler {
    asm: Assembler,
    scopes: Scopes,
    /// The scope, the expression and the subexpression that are being compiled.
    scope: Scope,
    expression: String,
    subexpression: String,
    ignore_bounds: bool,
    /// The registers that hold the indices of combinations.
    choices: HashMap<Reg, combinations::Choice>,
    /// The built-in formulas that have been parsed, by their text.
    formulas: HashMap<&'static str, Arc<Expression>>,
    sites: Vec<Site>,
    site_codes: HashMap<Site, u32>,
    consumers: Vec<String>,
    /// The instructions that run for their effect.
    roots: Vec<Reg>,
    num_outputs: usize,
}

impl Compiler {
    /// Starts an empty program. With `ignore_bounds`, an index out of range gives zero and no
    /// fault.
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

    /// Reads a [computable](Layout::computable) column, for the entries of `scope`. `offsets_scope`
    /// returns, for an offsets part, a scope that contains those of all the columns that share it.
    pub fn column(
        &mut self,
        layout: &Layout,
        scope: Scope,
        offsets_scope: &dyn Fn(PartId) -> Scope,
    ) -> Value {
        let entries = self.scopes.positions(&mut self.asm, Scope::ALL, scope);
        Value::new(self.read(layout, entries, offsets_scope), scope)
    }

    fn read(
        &mut self,
        layout: &Layout,
        positions: Reg,
        offsets_scope: &dyn Fn(PartId) -> Scope,
    ) -> Term {
        match layout {
            Layout::Numbers { part, dtype } => {
                self.asm.emit(Op::ReadNumbers(*part), &[positions], *dtype).into()
            }
            Layout::Record { fields, .. } => {
                let members =
                    fields.iter().map(|(_, field)| self.read(field, positions, offsets_scope));
                let members = members.collect();
                Term::object(&type_in_expressions(layout), members)
            }
            Layout::Union(_) => unreachable!("it is not computable"),
            Layout::List { offsets, items, kind } => {
                let rows = self.scopes.rows(offsets_scope(*offsets));
                let whole = self.asm.emit(Op::ReadOffsets(*offsets), &[rows], DType::U32);
                let (offsets, positions) = self.take_lists(whole, positions);
                let items = self.read(items, positions, offsets_scope);
                if *kind != ListKind::Text {
                    return Term::list(offsets, items, None);
                }
                let bytes = self.asm.cast(items.number(), DType::U8);
                Term { shape: Shape::Text { offsets, bytes }, faults: None }
            }
        }
    }

    /// Stands in for a column that the file lacks. It is an error only for an entry that needs it.
    pub fn missing(&mut self, name: &str, ty: &Type, scope: Scope) -> Value {
        self.start(scope, name);
        let zero = self.zero(ty);
        let never = self.asm.constant(Constant::truth(false));
        let faults = self.require(never, Cause::MissingColumn);
        self.finished(Term { faults, ..zero })
    }

    /// Compiles `expression` for the entries of `scope`. The values that `named` returns must
    /// belong to that scope or to one that contains it, and must not be opaque objects.
    pub fn expression<'a>(
        &mut self,
        expression: &Expression,
        scope: Scope,
        named: &dyn Fn(&str) -> Option<&'a Value>,
    ) -> Result<Value, Error> {
        self.start(scope, expression.text());
        let term =
            self.evaluate(expression, true, &mut |this, name| Some(this.narrowed(named(name)?)));
        Ok(self.finished(term.map_err(|(span, message)| expression.error_at(span, message))?))
    }

    /// Picks one variation from the `options` that a `Vary` expression gave, in the type `nominal`.
    /// Each step of the `path` to it is an index, and the length that its list must have.
    pub fn variation(
        &mut self,
        (text, options): (&str, &Value),
        path: &[(usize, usize)],
        nominal: &Type,
        scope: Scope,
    ) -> Result<Value, Error> {
        let error = |message| Error::about(text, message);
        if options.object.is_some() {
            return Err(error("objects cannot be variations".into()));
        }
        self.start(scope, text);
        let options = self.narrowed(options);
        let pick = |term: Term, &(idx, len): &(usize, usize)| {
            let [idx, len] = [idx, len].map(|number| self.asm.number(number as i64, DType::U32));
            let lengths = match &term.shape {
                Shape::Tuple(members) => self.asm.number(members.len() as i64, DType::U32),
                _ => self.need_list(&term, "Vary").map(|list| self.lengths(list.offsets))?,
            };
            let fits = self.asm.compare(Comparison::Equal, lengths, len);
            let misfit = self.require(fits, Cause::WrongNumberOfVariations);
            let member = self.index(&term, &idx.into())?;
            Ok(Term { faults: self.merge([misfit, member.faults]), ..member })
        };
        let member =
            path.iter().try_fold(options, pick).and_then(|member| self.convert(&member, nominal));
        Ok(self.finished(member.map_err(error)?))
    }

    /// Takes the member at a `path` such as `p4.fE` from a value's objects. The error is a message.
    pub fn member_value(&mut self, value: &Value, path: &str) -> Result<Value, String> {
        self.scope = value.scope;
        let member =
            path.split('.').try_fold(value.term.clone(), |term, name| self.member(&term, name));
        member.map(|term| Value::new(term, value.scope))
    }

    /// Returns the lengths of a value's lists, or a message if it is no list.
    pub fn size_value(&mut self, value: &Value) -> Result<Value, String> {
        self.scope = value.scope;
        self.method("size", &value.term, &[]).map(|term| Value::new(term, value.scope))
    }

    /// Converts a value as C++ does implicitly. The error is a message.
    pub fn converted_value(&mut self, value: &Value, to: &Type) -> Result<Value, String> {
        self.scope = value.scope;
        self.convert(&value.term, to).map(|term| Value::new(term, value.scope))
    }

    /// Sets the scope to compile for, and the text that faults are blamed on.
    fn start(&mut self, scope: Scope, text: &str) {
        self.scope = scope;
        self.expression = quoted(text);
        self.subexpression = quoted(text);
    }

    /// Makes a term a column of the current scope.
    fn finished(&mut self, mut term: Term) -> Value {
        // ROOT computes a defined column before the expression that names it, guard or not.
        term.faults = term.faults.map(|faults| self.fault_op(FaultOp::Stick, &[faults]));
        Value::new(term, self.scope)
    }

    /// Compiles the nodes of an expression on a stack. `is_users` is false for a built-in formula,
    /// whose text no message quotes.
    fn evaluate(
        &mut self,
        expression: &Expression,
        is_users: bool,
        named: &mut dyn FnMut(&mut Self, &str) -> Option<Term>,
    ) -> Result<Term, (Span, String)> {
        let mut stack = Vec::<Term>::new();
        let mut locals = Vec::new();
        for node in &expression.nodes {
            if is_users && node.num_operands > 0 {
                self.subexpression = quoted(&expression.text()[node.span.start..node.span.end]);
            }
            let operands = stack.split_off(stack.len() - node.num_operands);
            match &node.kind {
                NodeKind::StoreLocal => locals.extend(operands),
                NodeKind::Local(idx) => stack.push(locals[*idx].clone()),
                NodeKind::Name(name) => {
                    let constant =
                        |this: &mut Self| Some(this.asm.constant(constants::named(name)?).into());
                    let term = named(self, name).or_else(|| constant(self));
                    stack.push(
                        term.ok_or_else(|| (node.focus, format!("unknown column \"{name}\"")))?,
                    );
                }
                _ => stack.push(
                    self.operation(node, &operands).map_err(|message| (node.focus, message))?,
                ),
            }
        }
        Ok(stack.pop().expect("the parser accepts no empty expression"))
    }

    /// Dispatches one node to the code that compiles it.
    fn operation(&mut self, node: &Node, operands: &[Term]) -> Typed<Term> {
        if operands.iter().any(|operand| !self.term_type(operand).holds_numbers())
            && let Some(term) = self.on_objects(&node.kind, operands)?
        {
            return Ok(term);
        }
        match &node.kind {
            NodeKind::Literal(constant) => Ok(self.asm.constant(*constant).into()),
            NodeKind::Text(bytes) => Ok(self.text(bytes)),
            NodeKind::Unary(operator) => self.unary(*operator, &operands[0]),
            NodeKind::Binary(operator) => self.binary(*operator, operands),
            NodeKind::Conditional => self.conditional(&operands[0], &operands[1], &operands[2]),
            NodeKind::Cast(dtype) => self.converted(&operands[0], *dtype, "a cast"),
            NodeKind::Convert(ty) => self.convert(&operands[0], ty),
            NodeKind::ConvertLike => self.convert(&operands[1], &self.term_type(&operands[0])),
            NodeKind::Construct(ty) => self.construct(ty, operands),
            NodeKind::ConstructEach(ty) => self.construct_each(ty, operands),
            NodeKind::BraceList(ty) => self.brace_list(ty.as_ref(), operands),
            NodeKind::Index => self.index(&operands[0], &operands[1]),
            NodeKind::Call(name) => self.call(name, operands),
            NodeKind::Method(name) => self.method(name, &operands[0], &operands[1..]),
            NodeKind::Member(name) => self.member(&operands[0], name),
            NodeKind::Name(_) | NodeKind::Local(_) | NodeKind::StoreLocal => {
                unreachable!("it is no operation")
            }
        }
    }

    /// Returns the value for just the entries of the current scope.
    fn narrowed(&mut self, value: &Value) -> Term {
        if value.scope == self.scope {
            return value.term.clone();
        }
        let positions = self.scopes.positions(&mut self.asm, value.scope, self.scope);
        self.take(&value.term, positions)
    }

    /// Expands a constant to an array with an element for each entry of the current scope.
    fn for_each_row(&mut self, reg: Reg) -> Reg {
        self.asm.materialized(reg, self.scopes.rows(self.scope))
    }

    /// Returns the C++ type that was inferred for a value.
    pub fn type_of(&self, value: &Value) -> Type {
        value.object.map_or_else(|| self.term_type(&value.term), Type::Opaque)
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

fn quoted(text: &str) -> String {
    let mut chars = text.trim().chars();
    let start: String = chars.by_ref().take(QUOTED_CHARS).collect();
    start + chars.next().map_or("", |_| "...")
}
