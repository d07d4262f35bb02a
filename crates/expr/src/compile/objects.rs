//! Dispatches the operations whose operands include strings or objects, or refuses them.
//!
//! So every other operation may count on its operands being numbers, or lists of them.

use skirret_column::Type;

use super::compiler::Compiler;
use super::signatures::unqualified;
use super::term::{Term, Typed};
use crate::Flattened;
use crate::syntax::{Binary, NodeKind, Unary};

impl Compiler {
    /// Compiles an operation whose operands are not all numbers. None if it only moves them about,
    /// so that the general code can compile it.
    pub(super) fn on_objects(&mut self, node: &NodeKind, operands: &[Term]) -> Typed<Option<Term>> {
        let types: Vec<_> = operands.iter().map(|operand| self.term_type(operand)).collect();
        let is_size = matches!(node, NodeKind::Method(name) if matches!(&**name, "size" | "empty"));
        if let Some(map) = types.iter().find(|ty| ty.is_map() && !is_size) {
            return Err(format!("only C++ can look into {map}"));
        }
        // The indices of the operands that need not be numbers.
        let may_be_objects: &[usize] = match node {
            NodeKind::Binary(operator @ (Binary::Equal | Binary::NotEqual))
                if types.iter().all(|ty| *ty.innermost() == Type::Text) =>
            {
                return Ok(Some(self.compare_texts(operands, *operator == Binary::Equal)));
            }
            NodeKind::Binary(operator) => {
                let problem =
                    || format!("this operator does not take {} and {}", types[0], types[1]);
                let term = self
                    .vector_operator(*operator, operands)
                    .or_else(|| self.object_operator(*operator, operands));
                return term.ok_or_else(problem).map(Some);
            }
            NodeKind::Unary(Unary::Minus) => {
                let negated = self.formula("vector * -1.", &[("vector", operands[0].clone())]);
                return negated
                    .map(Some)
                    .map_err(|_| format!("this needs numbers, not {}", types[0]));
            }
            NodeKind::Method(name) => match &**name {
                _ if types[0] == Type::Text => return self.text_method(name, operands).map(Some),
                "size" | "empty" | "at" | "front" | "back" => &[0, 2],
                // The methods of a `TClonesArray`.
                "GetEntries" | "GetEntriesFast" if operands.len() == 1 => {
                    return self
                        .formula("int(list.size())", &[("list", operands[0].clone())])
                        .map(Some);
                }
                _ if types[0].system().is_some() => {
                    return self.vector_method(name, operands).map(Some);
                }
                _ => return self.object_method(name, operands).map(Some),
            },
            NodeKind::Call(name) => match unqualified(name) {
                "Sum" => return self.sum_of_vectors(operands).map(Some),
                "Reverse" | "Drop" | "Enumerate" => &[0],
                "Concatenate" | "Combinations" => &[0, 1],
                "Take" => &[0, 2],
                "Where" => &[1, 2],
                name if name.starts_with("VectorUtil::") => &[0, 1],
                _ => &[],
            },
            NodeKind::Conditional => &[1, 2],
            NodeKind::Index => &[0],
            NodeKind::Unary(_) | NodeKind::Cast(_) | NodeKind::ConstructEach(_) => &[],
            _ => return Ok(None),
        };
        let mut others = (0..).zip(types).filter(|(idx, _)| !may_be_objects.contains(idx));
        match others.find(|(_, ty)| !ty.holds_numbers()) {
            Some((_, ty)) => Err(format!("this needs numbers, not {ty}")),
            None => Ok(None),
        }
    }
}
