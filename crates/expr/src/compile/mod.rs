//! Types expressions by the rules of C++, and lowers them to instructions in the same pass.
//!
//! Lists exist only here: a [`Term`](term::Term) says which flat arrays make up a value. So two
//! lists that share their offsets also share everything that is computed from those.
//!
//! The files form layers, from the bottom up:
//!
//! 1. Types and rules: `term`, `value`, `scope`, `choice`, `promotion`, `signatures`, `constants`.
//! 2. The state: `compiler`.
//! 3. The building blocks: `faults`, `lists`.
//! 4. A file for each family of operators, functions and methods.
//! 5. The dispatchers: `functions`, `objects`, and on top `evaluate`.
//!
//! Calls go down, except through `formulas`.
//! `docs/adding-a-function.md` shows how to add a function.

mod calls;
mod choice;
mod cmath;
mod columns;
mod combinations;
mod compiler;
mod constants;
mod construction;
mod evaluate;
mod faults;
mod formulas;
mod functions;
mod indexing;
mod library;
mod lists;
mod lookups;
mod methods;
mod nested;
mod objects;
mod operators;
mod outputs;
mod physics;
mod promotion;
mod random;
mod records;
mod reorder;
mod scope;
mod signatures;
mod term;
mod texts;
mod validity;
mod value;
mod vecops;
mod vectors;

pub use calls::{Call, CallResults, LoopCall};
pub use compiler::Compiler;
pub use constants::is_constant_name;
pub use functions::{check_calls, unknown_calls};
pub use scope::Scope;
pub use value::Value;
