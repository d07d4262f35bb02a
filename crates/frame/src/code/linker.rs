//! Keeps the compiled function of each step, for each combination of its inputs' types.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard};

use skirret_column::Type;
use skirret_scan::Fingerprint;

use super::{Compiled, Effects, Function, Host, Input, Refusal, Source, Unit};
use crate::formula::{Formula, Route};
use crate::{Error, NodeId, Result, lock};

/// A step's function, compiled for one combination of input types. See [`Compiled`].
pub(crate) struct Callee {
    pub text: String,
    pub result: Type,
    pub type_name: String,
    pub function: Arc<dyn Function>,
    pub effects: Effects,
    pub fingerprint: Option<Fingerprint>,
}

type Callees = HashMap<(NodeId, Vec<Type>), Arc<Callee>>;

/// Compiles users' code through a [`Host`], and keeps the functions.
///
/// The default linker has no host, and so runs only the built-in language.
#[derive(Default)]
pub struct Linker {
    host: Option<Box<dyn Host>>,
    callees: Mutex<Callees>,
}

impl Linker {
    /// Makes a linker that has compiled nothing yet.
    pub fn new(host: impl Host + 'static) -> Self {
        Self { host: Some(Box::new(host)), callees: Mutex::default() }
    }

    pub(super) fn host(&self) -> Result<&dyn Host> {
        self.host.as_deref().ok_or_else(|| Error::Invalid("users' own code cannot run here".into()))
    }

    fn callees(&self) -> MutexGuard<'_, Callees> {
        lock(&self.callees)
    }

    /// Returns a formula's function for these input types.
    /// None if C++ has not been compiled for them.
    pub(crate) fn find(&self, formula: &Formula, inputs: Vec<Type>) -> Result<Option<Arc<Callee>>> {
        let key = (formula.node, inputs);
        let linked = self.callees().get(&key).cloned();
        let (None, Route::Python(number)) = (&linked, &formula.route) else { return Ok(linked) };
        let compiled = self.host()?.function(*number, &key.1).map_err(Error::Host)?;
        Ok(self.insert(key, &formula.text, compiled))
    }

    /// Compiles a unit, and keeps its functions. The inner error is the C++ compiler's.
    pub(crate) fn link(&self, unit: &Unit) -> Result<std::result::Result<(), Refusal>> {
        let compiled = match self.host()?.compile(&unit.sources).map_err(Error::Host)? {
            Ok(compiled) => compiled,
            Err(refusal) => return Ok(Err(refusal)),
        };
        let mut results = Vec::<Type>::new();
        let steps = unit.sources.iter().zip(&unit.origins).zip(compiled);
        for ((Source { text, inputs, .. }, (node, input_types)), compiled) in steps {
            let type_of = |((_, input), ty): (&(_, Input), &Option<Type>)| match input {
                &Input::ResultOf(idx) => ty.as_ref().unwrap_or(&results[idx]).clone(),
                Input::Typed(_) | Input::Records(_) => ty.clone().expect("it could be spelt"),
            };
            let key = (*node, inputs.iter().zip(input_types).map(type_of).collect());
            let inferred = compiled.result.clone();
            let callee = self.insert(key, text, compiled);
            results.push(
                callee.map(|callee| callee.result.clone()).or(inferred).unwrap_or(Type::Opaque(0)),
            );
        }
        Ok(Ok(()))
    }

    /// Stores a compiled step, and returns its callee.
    /// An existing one stays, since programs may use it.
    fn insert(&self, key: (NodeId, Vec<Type>), text: &str, new: Compiled) -> Option<Arc<Callee>> {
        let Compiled { result, type_name, function, effects, fingerprint } = new;
        let mut callees = self.callees();
        let Some(function) = function else { return callees.get(&key).cloned() };
        let result = result.unwrap_or(Type::Opaque(callees.len() + 1));
        let callee =
            Callee { text: text.into(), result, type_name, function, effects, fingerprint };
        Some(Arc::clone(callees.entry(key).or_insert(Arc::new(callee))))
    }
}
