//! Walks the nodes of an expression, and dispatches each to the code that compiles it.

use super::compiler::{Compiler, quoted};
use super::constants;
use super::scope::Scope;
use super::term::{Term, Typed};
use super::value::Value;
use crate::syntax::{Node, NodeKind};
use crate::{Error, Expression, Flattened, Span};

impl Compiler {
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

    /// Compiles the nodes of an expression on a stack. `is_users` is false for a built-in formula,
    /// whose text no message quotes.
    pub(super) fn evaluate(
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
}
