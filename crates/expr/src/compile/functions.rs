//! Dispatches a call by the function's name, and tells which functions and methods are built in.

use std::ops::RangeInclusive;

use skirret_column::{DType, did_you_mean};

use super::compiler::Compiler;
use super::signatures::{check_arity, unqualified};
use super::term::{Term, Typed};
use super::{indexing, library, methods, texts, vectors};
use crate::kernels::MathFunction;
use crate::program::ListOp;
use crate::syntax::NodeKind;
use crate::{Error, Expression};

/// The prefix that makes a function of single numbers take lists too, item by item.
const EACH: &str = "skirret::each::";

/// Compiles a call of one function, from its arguments.
type Lowering = fn(&mut Compiler, &[Term]) -> Typed<Term>;

/// The functions that are compiled by Rust code: name, numbers of arguments, and lowering. The
/// others are formulas in [`library`], or kernels of a [`MathFunction`].
static FUNCTIONS: &[(&str, RangeInclusive<usize>, Lowering)] = &[
    ("Sum", 1..=2, Compiler::sum_from),
    ("Product", 1..=2, Compiler::product),
    ("Var", 1..=1, |c, args| c.variance(&args[0])),
    ("Enumerate", 1..=1, |c, args| c.enumerate(&args[0])),
    ("Argsort", 1..=1, |c, args| c.argsort(&args[0])),
    ("Reverse", 1..=1, |c, args| c.reverse(&args[0])),
    ("Drop", 2..=2, |c, args| c.drop(&args[0], &args[1])),
    ("Intersect", 2..=3, |c, args| c.intersect(&args[0], &args[1])),
    ("Where", 3..=3, Compiler::where_function),
    ("Any", 1..=1, |c, args| c.any(&args[0])),
    ("All", 1..=1, |c, args| c.all(&args[0])),
    ("Min", 1..=1, |c, args| c.extreme(ListOp::ArgMin, "Min", &args[0])),
    ("Max", 1..=1, |c, args| c.extreme(ListOp::ArgMax, "Max", &args[0])),
    ("ArgMin", 1..=1, |c, args| c.arg_extreme(ListOp::ArgMin, "ArgMin", &args[0])),
    ("ArgMax", 1..=1, |c, args| c.arg_extreme(ListOp::ArgMax, "ArgMax", &args[0])),
    ("Take", 2..=3, Compiler::take_function),
    ("Combinations", 2..=2, |c, args| c.combinations(&args[0], &args[1])),
    ("Concatenate", 2..=2, |c, args| c.concatenate(&args[0], &args[1])),
    ("DeltaPhi", 2..=3, Compiler::delta_phi),
    ("DeltaR", 4..=5, Compiler::delta_r),
    ("DeltaR2", 4..=5, Compiler::delta_r2),
    ("InvariantMass", 4..=4, Compiler::invariant_mass),
    ("InvariantMasses", 8..=8, Compiler::invariant_masses),
    ("InvariantMasses_PxPyPzM", 8..=8, Compiler::invariant_masses_cartesian),
    ("skirret::Uniform", 1..=16, |c, args| c.random(args, false)),
    ("skirret::Normal", 1..=16, |c, args| c.random(args, true)),
    ("skirret::detail::AsFloats", 2..=2, |c, args| Ok(c.as_floats(&args[0], &args[1]))),
    ("skirret::detail::Sizes", 1..=1, |c, args| c.inner_sizes(&args[0])),
    ("skirret::detail::Starts", 1..=1, |c, args| c.inner_starts(&args[0])),
    ("skirret::detail::Joined", 1..=1, |c, args| c.joined(&args[0])),
    ("skirret::detail::Ranges", 1..=1, |c, args| c.ranges(&args[0])),
    ("skirret::detail::Landau", 1..=1, |c, args| {
        Ok(c.map(args, &mut |this, numbers| this.math("landau density", numbers)))
    }),
    ("abs", 1..=1, Compiler::abs),
    ("min", 2..=2, |c, args| c.min_or_max("min", args)),
    ("max", 2..=2, |c, args| c.min_or_max("max", args)),
    ("hypot", 2..=3, Compiler::hypot),
    ("ldexp", 2..=2, Compiler::ldexp),
    ("scalbn", 2..=2, Compiler::ldexp),
    ("ilogb", 1..=1, Compiler::ilogb),
    ("lround", 1..=1, |c, args| Ok(c.rounded_to_long("round", args))),
    ("llround", 1..=1, |c, args| Ok(c.rounded_to_long("round", args))),
    ("lrint", 1..=1, |c, args| Ok(c.rounded_to_long("rint", args))),
    ("llrint", 1..=1, |c, args| Ok(c.rounded_to_long("rint", args))),
    ("isnan", 1..=1, Compiler::is_nan),
    ("isinf", 1..=1, Compiler::is_infinite),
    ("isfinite", 1..=1, Compiler::is_finite),
    ("signbit", 1..=1, Compiler::sign_bit),
];

impl Compiler {
    pub(super) fn call(&mut self, qualified: &str, args: &[Term]) -> Typed<Term> {
        if let Some(name) = qualified.strip_prefix(EACH) {
            return self.call_for_each(name, args);
        }
        let name = unqualified(qualified);
        if let Some(name) = name.strip_prefix("VectorUtil::") {
            return self.of_pair(name, args);
        }
        if let Some(outcome) = self.call_defined(name, args) {
            return outcome;
        }
        if let Some((_, arity, lower)) = FUNCTIONS.iter().find(|(listed, ..)| *listed == name) {
            check_arity(name, arity.clone(), args)?;
            return lower(self, args);
        }
        if let Some(function) = MathFunction::named(name) {
            check_arity(name, function.arity()..=function.arity(), args)?;
            return Ok(self.map(args, &mut |this, numbers| this.math(name, numbers)));
        }
        // C's spelling of the float overloads, such as `sqrtf`.
        if let Some(base) =
            name.strip_suffix('f').filter(|base| MathFunction::named(base).is_some())
        {
            let to_float = |arg| self.converted(arg, DType::F32, name);
            let floats: Vec<Term> = args.iter().map(to_float).collect::<Typed<_>>()?;
            return self.call(base, &floats);
        }
        Err(unknown_function(qualified))
    }

    /// Calls a function for each item. A number beside a list is broadcast to its items.
    fn call_for_each(&mut self, name: &str, args: &[Term]) -> Typed<Term> {
        let mut mistake = None;
        let results = self.zip(args, &mut |this, items| {
            this.call(name, items).unwrap_or_else(|message| {
                mistake = Some(message);
                this.asm.number(0, DType::I32).into()
            })
        });
        mistake.map_or(Ok(results), Err)
    }
}

fn function_names() -> impl Iterator<Item = &'static str> {
    FUNCTIONS
        .iter()
        .map(|(listed, ..)| *listed)
        .chain(MathFunction::names())
        .chain(library::names())
}

fn unknown_function(qualified: &str) -> String {
    let public = function_names().filter(|name| !name.contains("::detail"));
    format!("unknown function \"{qualified}\"{}", did_you_mean(unqualified(qualified), public))
}

fn is_function(qualified: &str) -> bool {
    let name = unqualified(qualified.strip_prefix(EACH).unwrap_or(qualified));
    match name.strip_prefix("VectorUtil::") {
        Some(name) => vectors::is_of_pair(name),
        None => function_names()
            .any(|listed| [Some(name), name.strip_suffix('f')].contains(&Some(listed))),
    }
}

/// Lists the functions that an expression calls, and that are not built in.
pub fn unknown_calls(expression: &Expression) -> impl Iterator<Item = &str> {
    expression.nodes.iter().filter_map(|node| match &node.kind {
        NodeKind::Call(name) if !is_function(name) => Some(&**name),
        _ => None,
    })
}

/// Fails if the expression calls a function or a method that is not built in for any types.
pub fn check_calls(expression: &Expression) -> Result<(), Error> {
    let is_method = |name| {
        indexing::METHODS.contains(&name)
            || [texts::is_method, vectors::is_method, methods::is_method]
                .iter()
                .any(|knows| knows(name))
    };
    expression.nodes.iter().try_for_each(|node| match &node.kind {
        NodeKind::Call(name) if !is_function(name) => {
            Err(expression.error_at(node.focus, unknown_function(name)))
        }
        NodeKind::Method(name) if !is_method(name) => {
            Err(expression.error_at(node.focus, format_args!("unknown method \"{name}\"")))
        }
        _ => Ok(()),
    })
}
