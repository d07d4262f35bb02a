//! Routes an expression to the built-in language or to the C++ compiler, or rejects it.

use skirret_expr::{
    Expression, SampleQuery, TokenScan, is_constant_name, needs_compiler, unknown_calls,
};

use crate::{Error, Graph, NodeId, Result, Step};

/// The longest doubtful expression to compile. Refusing a longer one would take minutes.
const MAX_TOKENS_TO_TRY: usize = 5000;

/// The route of an expression that is not plainly wrong. `columns` are the ones that it names.
pub enum Verdict {
    /// The built-in language takes it, and the step has been booked.
    BuiltIn(NodeId),
    /// The expression needs the C++ compiler. `cause` names what is beyond the built-in language.
    NeedsCompiler { columns: Vec<String>, cause: String },
    /// The expression is either rare C++ or a mistake.
    /// If the compiler fails too, `mistake` is the better message.
    Doubtful { columns: Vec<String>, mistake: Error },
}

impl Graph {
    /// Books a step whose code is `text` in the built-in language, if that can take it.
    /// `is_declared` says whether users' C++ declares a name, which then hides a built-in one.
    pub fn route(
        &mut self,
        parent: NodeId,
        step: Step,
        text: &str,
        is_declared: &dyn Fn(&str) -> bool,
    ) -> Result<Verdict> {
        let tokens = TokenScan::new(text);
        let declared = tokens.free_words().find(|&(word, is_called)| {
            is_declared(word) && (is_called || !self.is_column(parent, word))
        });
        let objection = match declared {
            Some((name, _)) => Ok(format!("the declared name `{name}`")),
            None => match self.add(parent, step) {
                Err(mistake @ Error::Expression(_)) => Err(mistake),
                booked => return booked.map(Verdict::BuiltIn),
            },
        };
        let columns = tokens.columns(|name| self.is_column(parent, name));
        tokens.check_assignments(&columns)?;
        let objects: Vec<_> =
            columns.iter().filter(|name| self.may_be_object(parent, name)).cloned().collect();
        let parsed = Expression::parse(text).ok();
        let records: Vec<_> =
            columns.iter().filter(|name| self.holds_records(parent, name)).collect();
        let is_known_to_cpp = |word: &str| {
            objects.iter().chain(records.iter().copied()).any(|name| name == word)
                || is_declared(word)
        };
        let qualified =
            parsed.map(|parsed| self.check_unknown_names(parent, &parsed, &is_known_to_cpp));
        let qualified = qualified.transpose()?.flatten();
        if !tokens.is_balanced() {
            let unpaired =
                || Error::Invalid(format!("the brackets do not pair up in `{}`", text.trim()));
            return Err(objection.err().unwrap_or_else(unpaired));
        }
        let construct =
            || tokens.foreign_construct(&columns).or(qualified).or(objects.into_iter().next());
        match objection.or_else(|mistake| construct().ok_or(mistake)) {
            Ok(cause) => Ok(Verdict::NeedsCompiler { columns, cause }),
            Err(mistake) if tokens.num_tokens() > MAX_TOKENS_TO_TRY => Err(mistake),
            Err(mistake) => Ok(Verdict::Doubtful { columns, mistake }),
        }
    }

    /// Rejects a name that is no column, and that C++ would not know either. Returns the first
    /// qualified name that only C++ may know.
    fn check_unknown_names(
        &self,
        node: NodeId,
        expression: &Expression,
        is_known_to_cpp: &dyn Fn(&str) -> bool,
    ) -> Result<Option<String>> {
        let is_known = |name| {
            is_constant_name(name)
                || SampleQuery::parse(name).is_some()
                || self.is_column(node, name)
        };
        let unknown: Vec<_> = expression.names().filter(|(name, _)| !is_known(*name)).collect();
        for &(name, span) in &unknown {
            let start = name.split('.').next().unwrap_or(name);
            let may_be_cpp = is_known_to_cpp(start)
                || needs_compiler(start)
                || name.contains("::")
                || (looks_like_macro(name) && self.near_column_hint(node, name).is_empty());
            if !may_be_cpp {
                return Err(expression.error_at(span, self.unknown(node, name)).into());
            }
        }
        let mut names = unknown.into_iter().map(|(name, _)| name).chain(unknown_calls(expression));
        Ok(names.find(|name| name.contains("::")).map(|name| format!("`{name}`")))
    }

    /// Returns the columns that a C++ expression names.
    pub fn columns_in(&self, node: NodeId, text: &str) -> Vec<String> {
        TokenScan::new(text).columns(|name| self.is_column(node, name))
    }
}

/// Whether a name is spelled like a macro, such as `DBL_MAX`.
fn looks_like_macro(name: &str) -> bool {
    let is_of_macro =
        |char: char| char.is_ascii_uppercase() || char.is_ascii_digit() || char == '_';
    let has_two_parts =
        name.split_once('_').is_some_and(|(first, rest)| first.len() > 1 && !rest.is_empty());
    has_two_parts && name.chars().all(is_of_macro)
}
