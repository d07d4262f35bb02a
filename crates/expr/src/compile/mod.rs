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

/// How much of an expression a fault's message quotes.
const QUOTED_CHARS: usize = 200;

/// A typing error's message. The caller adds the place.
type Typed<T> = Result<T, String>;

/// One value for each entry of a scope.
#[derive(Clone, Debug)]
pub struct Value {
    term: Term,
    scope: Scope,
    /// If the numbers are the addresses of objects, the type of those.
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
    /// The scope, the expression and the piece of it that are being compiled.
    scope: Scope,
    expression: String,
    piece: String,
    ignore_bounds: bool,
    choices: HashMap<Reg, combinations::Choice>,
    /// Our own, once parsed.
    formulas: HashMap<&'static str, Arc<Expression>>,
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
            formulas: HashMap::new(),
            sites: Vec::new(),
            site_codes: HashMap::new(),
            consumers: Vec::new(),
            roots: Vec::new(),
            num_outputs: 0,
        }
    }

    /// Reads a [computable](Layout::computable) column, for the entries of `scope`. `offsets_scope` gives, for each offsets part, a
    /// scope that contains those of all the columns that share it.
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
        wanted: Reg,
        offsets_scope: &dyn Fn(PartId) -> Scope,
    ) -> Term {
        match layout {
            Layout::Numbers { part, dtype } => {
                self.asm.emit(Op::ReadNumbers(*part), &[wanted], *dtype).into()
            }
            Layout::Record { fields, .. } => {
                let members =
                    fields.iter().map(|(_, field)| self.read(field, wanted, offsets_scope));
                let members = members.collect();
                Term::object(&type_in_expressions(layout), members)
            }
            Layout::Union(_) => unreachable!("it is not computable"),
            Layout::List { offsets, items, kind } => {
                let rows = self.scopes.rows(offsets_scope(*offsets));
                let whole = self.asm.emit(Op::ReadOffsets(*offsets), &[rows], DType::U32);
                let (offsets, wanted) = self.take_lists(whole, wanted);
                let items = self.read(items, wanted, offsets_scope);
                if *kind != ListKind::Text {
                    return Term::list(offsets, items, None);
                }
                let bytes = self.asm.cast(items.number(), DType::U8);
                Term { shape: Shape::Text { offsets, bytes }, faults: None }
            }
        }
    }

    /// A column that the file lacks. It is an error only for an entry that needs it.
    pub fn missing(&mut self, name: &str, ty: &Type, scope: Scope) -> Value {
        self.start(scope, name);
        let (zero, never) = (self.zero(ty), self.asm.constant(Constant::truth(false)));
        let faults = self.require(never, Cause::MissingColumn);
        self.finished(Term { faults, ..zero })
    }

    /// Evaluates `expression` for the entries of `scope`. The values that `named` gives must
    /// belong to that scope or to one that contains it, and be no objects.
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

    /// One of the values that an expression gave as `options`, in the type of `nominal`. Each step of
    /// the `path` to it is an index, and the length that its list must have.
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
            let (misfit, member) = (
                self.require(fits, Cause::WrongNumberOfVariations),
                self.index(&term, &idx.into())?,
            );
            Ok(Term { faults: self.merge([misfit, member.faults]), ..member })
        };
        let member =
            path.iter().try_fold(options, pick).and_then(|member| self.convert(&member, nominal));
        Ok(self.finished(member.map_err(error)?))
    }

    /// The member of a value's objects at the end of a `path` such as `p4.fE`, or else what stands
    /// in the way.
    pub fn member_value(&mut self, value: &Value, path: &str) -> Result<Value, String> {
        self.scope = value.scope;
        let member =
            path.split('.').try_fold(value.term.clone(), |term, name| self.member(&term, name));
        member.map(|term| Value::new(term, value.scope))
    }

    /// The lengths of a value's lists, unless it has none.
    pub fn size_value(&mut self, value: &Value) -> Result<Value, String> {
        self.scope = value.scope;
        self.method("size", &value.term, &[]).map(|term| Value::new(term, value.scope))
    }

    /// As C++ converts it, or else what stands in the way.
    pub fn converted_value(&mut self, value: &Value, to: &Type) -> Result<Value, String> {
        self.scope = value.scope;
        self.convert(&value.term, to).map(|term| Value::new(term, value.scope))
    }

    fn start(&mut self, scope: Scope, text: &str) {
        (self.scope, self.expression, self.piece) = (scope, quoted(text), quoted(text));
    }

    fn finished(&mut self, mut term: Term) -> Value {
        // ROOT computes a defined column before the expression that names it, guard or not.
        term.faults = term.faults.map(|faults| self.fault_op(FaultOp::Stick, &[faults]));
        Value::new(term, self.scope)
    }

    fn evaluate(
        &mut self,
        expression: &Expression,
        is_users: bool,
        named: &mut dyn FnMut(&mut Self, &str) -> Option<Term>,
    ) -> Result<Term, (Span, String)> {
        let (mut stack, mut locals) = (Vec::<Term>::new(), Vec::new());
        for node in &expression.nodes {
            if is_users && node.num_operands > 0 {
                self.piece = quoted(&expression.text()[node.span.start..node.span.end]);
            }
            let operands = stack.split_off(stack.len() - node.num_operands);
            match &node.kind {
                NodeKind::SetAside => locals.extend(operands),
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
            NodeKind::Name(_) | NodeKind::Local(_) | NodeKind::SetAside => {
                unreachable!("it is no operation")
            }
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
        value.object.map_or_else(|| self.term_type(&value.term), Type::Opaque)
    }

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
