//! A step's code, parsed if it is in the built-in language.

use std::collections::HashSet;
use std::fmt::Display;
use std::sync::Arc;

use skirret_expr::Expression;

use crate::{Code, Error, Lookup, NodeId, Result};

/// A step's code, with the names that it reads and the way that it is evaluated.
pub(crate) struct Formula {
    pub node: NodeId,
    pub text: String,
    pub names: Vec<String>,
    pub route: Route,
    pub is_per_sample: bool,
    /// Whether its names are a list that was given with a function.
    pub is_function: bool,
}

/// What evaluates a formula. A Python function is known by its number at the host.
pub(crate) enum Route {
    BuiltIn(Expression),
    Lookup(Arc<Lookup>),
    Cpp,
    Python(usize),
}

impl Route {
    /// Whether the formula is users' own code.
    pub(crate) fn is_call(&self) -> bool {
        matches!(self, Self::Cpp | Self::Python(_))
    }
}

impl Formula {
    pub(crate) fn new(node: NodeId, code: &Code) -> Result<Self> {
        let (text, names, route) = match code {
            Code::BuiltIn(text) => {
                let expression = Expression::parse(text)?;
                let mut seen = HashSet::new();
                let names =
                    expression.names().map(|(name, _)| name).filter(|name| seen.insert(*name));
                (text, names.map(String::from).collect(), Route::BuiltIn(expression))
            }
            Code::Lookup { lookup, columns } => {
                (&"a look-up".into(), columns.clone(), Route::Lookup(Arc::clone(lookup)))
            }
            Code::Cpp { cpp, columns, .. } => (cpp, columns.clone(), Route::Cpp),
            Code::Python { function, title, columns } => {
                (title, columns.clone(), Route::Python(*function))
            }
        };
        let is_per_sample = matches!(code, Code::Cpp { is_per_sample: true, .. });
        let is_function = !matches!(code, Code::BuiltIn(_) | Code::Cpp { is_function: false, .. });
        Ok(Self { node, text: text.clone(), names, route, is_per_sample, is_function })
    }

    /// Makes an error about the formula's result. It is final: compiling as C++ would not help.
    pub(crate) fn error(&self, message: impl Display) -> Error {
        Error::Invalid(match &self.route {
            Route::BuiltIn(expression) => expression.error(message).to_string(),
            _ => skirret_expr::Error::about(&self.text, message).to_string(),
        })
    }

    /// Points an error at one of the formula's names, if the formula is parsed.
    pub(crate) fn error_at(&self, name: &str, cause: Error) -> Error {
        let Route::BuiltIn(expression) = &self.route else { return cause };
        let (_, span) = expression
            .names()
            .find(|(candidate, _)| *candidate == name)
            .expect("it is one of its names");
        expression.error_at(span, cause).into()
    }

    /// Whether the text has a call or an index, which is how numbers come out of objects.
    pub(crate) fn may_open_objects(&self) -> bool {
        self.text.contains(['(', '['])
    }
}
