//! Remembers what each step has become, for each combination of its inputs' types.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard};

use skirret_column::Type;
use skirret_scan::Fingerprint;

use super::{Compiled, Effects, Function, Host, Input, Refusal, Source, Unit};
use crate::formula::{Formula, Route};
use crate::{Error, NodeId, Result, lock};

pub(crate) struct Callee {
    pub text: String,
    pub result: Type,
    pub type_name: String,
    pub function: Arc<dyn Function>,
    pub effects: Effects,
    pub fingerprint: Option<Fingerprint>,
}

type Callees = HashMap<(NodeId, Vec<Type>), Arc<Callee>>;

/// The default one has no host, and so runs nothing but the built-in language.
#[derive(Default)]
pub struct Linker {
    host: Option<Box<dyn Host>>,
    callees: Mutex<Callees>,
}

impl Linker {
    pub fn new(host: impl Host + 'static) -> Self {
        Self { host: Some(Box::new(host)), callees: Mutex::default() }
    }

    pub(super) fn host(&self) -> Result<&dyn Host> {
        self.host.as_deref().ok_or_else(|| Error::Invalid("users' own code cannot run here".into()))
    }

    fn callees(&self) -> MutexGuard<'_, Callees> {
        lock(&self.callees)
    }

    /// Nothing for an expression that has not been compiled for these types.
    pub(crate) fn find(&self, formula: &Formula, inputs: Vec<Type>) -> Result<Option<Arc<Callee>>> {
        let key = (formula.node, inputs);
        let known = self.callees().get(&key).cloned();
        let (None, Route::Python(number)) = (&known, &formula.route) else { return Ok(known) };
        let compiled = self.host()?.function(*number, &key.1).map_err(Error::Host)?;
        Ok(self.remember(key, &formula.text, compiled))
    }

    pub(crate) fn link(&self, unit: &Unit) -> Result<std::result::Result<(), Refusal>> {
        let compiled = match self.host()?.compile(&unit.sources).map_err(Error::Host)? {
            Ok(compiled) => compiled,
            Err(refusal) => return Ok(Err(refusal)),
        };
        let mut results = Vec::<Type>::new();
        let steps = unit.sources.iter().zip(&unit.origins).zip(compiled);
        for ((Source { text, inputs, .. }, (node, known)), compiled) in steps {
            let type_of = |((_, input), known): (&(_, Input), &Option<Type>)| match input {
                &Input::ResultOf(idx) => known.as_ref().unwrap_or(&results[idx]).clone(),
                Input::Typed(_) | Input::Records(_) => known.clone().expect("it could be spelt"),
            };
            let key = (*node, inputs.iter().zip(known).map(type_of).collect());
            let foreseen = compiled.result.clone();
            let callee = self.remember(key, text, compiled);
            results.push(
                callee.map(|callee| callee.result.clone()).or(foreseen).unwrap_or(Type::Opaque(0)),
            );
        }
        Ok(Ok(()))
    }

    /// What is there already stays, since programs may be using it.
    fn remember(&self, key: (NodeId, Vec<Type>), text: &str, new: Compiled) -> Option<Arc<Callee>> {
        let (mut callees, Compiled { result, type_name, function, effects, fingerprint }) =
            (self.callees(), new);
        let Some(function) = function else { return callees.get(&key).cloned() };
        let result = result.unwrap_or(Type::Opaque(callees.len() + 1));
        let callee =
            Callee { text: text.into(), result, type_name, function, effects, fingerprint };
        Some(Arc::clone(callees.entry(key).or_insert(Arc::new(callee))))
    }
}
