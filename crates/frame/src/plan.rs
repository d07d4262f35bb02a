//! The logical plan: an analysis as plain data, without types, so one plan serves every schema.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use skirret_column::Type;

use crate::physical::PhysicalPlan;
use crate::{ActionKind, Error, Input, Lookup, Partial, Result};

/// The version of the plan's format. Raise it whenever another release could misread a plan.
pub(crate) const PLAN_VERSION: u32 = 1;

/// An analysis: a tree of steps, and the actions on them. Sent between processes as JSON.
#[derive(Clone, Serialize, Deserialize)]
pub struct Plan {
    pub(crate) version: u32,
    pub(crate) ignore_bounds: bool,
    /// The type of each stored column, for the files that lack it.
    pub(crate) stored_types: BTreeMap<String, Type>,
    /// The formula of each alias of a TTree that a step computes. Every file must have the same.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) tree_aliases: BTreeMap<String, String>,
    /// For each stored column that is used only in part, the paths of the members to prefetch.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) members_read: BTreeMap<String, Vec<String>>,
    /// The steps, parents first. Node 0 is the source, so `nodes[0]` is node 1.
    pub(crate) nodes: Vec<Node>,
    pub(crate) actions: Vec<Action>,
}

impl Plan {
    /// Returns the empty partial of each action.
    pub fn start(&self) -> Vec<Partial> {
        self.actions.iter().map(|action| action.kind.start(&action.columns)).collect()
    }

    /// Decodes one partial for each action. None if the bytes do not fit the plan.
    pub fn decode(&self, mut bytes: &[u8]) -> Option<Vec<Partial>> {
        let partial = |action: &Action| action.kind.decode(&action.columns, &mut bytes);
        self.actions.iter().map(partial).collect::<Option<_>>().filter(|_| bytes.is_empty())
    }

    /// Counts the bins of all the actions, saturating.
    pub(crate) fn num_bins(&self) -> usize {
        self.actions.iter().map(|action| action.kind.num_bins()).fold(0, usize::saturating_add)
    }

    /// Returns the stored columns that the plan reads.
    pub fn columns(&self) -> Result<Vec<String>> {
        Ok(PhysicalPlan::new(self.clone())?.columns())
    }

    /// Whether the plan runs any of users' own code.
    pub fn has_calls(&self) -> Result<bool> {
        Ok(PhysicalPlan::new(self.clone())?.has_calls())
    }

    pub(crate) fn has_rows(&self) -> bool {
        self.actions.iter().any(|action| action.kind.has_rows())
    }

    /// Yields the stored columns that actions read directly, bypassing the program.
    pub(crate) fn copied_columns(&self) -> impl Iterator<Item = &String> {
        self.actions.iter().flat_map(|action| match action.kind.input() {
            Input::Rows(stored) => stored,
            _ => &[],
        })
    }
}

/// The number of a step in a plan, counted from 1. The source is 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct NodeId(pub usize);

impl NodeId {
    pub const SOURCE: Self = Self(0);
}

/// A step, and the node that it follows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Node {
    pub parent: NodeId,
    pub step: Step,
}

/// A transformation of a frame, such as a Define or a Filter.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Step {
    Define {
        name: String,
        expression: Code,
    },
    Redefine {
        name: String,
        expression: Code,
    },
    Alias {
        name: String,
        target: String,
    },
    /// The value of a stored column in the files that lack it.
    Default {
        name: String,
        expression: Code,
    },
    Filter {
        expression: Code,
    },
    /// Keeps the entries of the files that have a column, or else of those that lack it.
    Availability {
        name: String,
        is_wanted: bool,
    },
    /// Every `stride`th entry of those that reach it, from `begin` to before `end`.
    Range {
        begin: u64,
        end: u64,
        stride: u64,
    },
    Vary(Variation),
    Unfold(Unfolding),
}

impl Step {
    pub(crate) fn code(&self) -> Option<&Code> {
        match self {
            Self::Define { expression, .. }
            | Self::Redefine { expression, .. }
            | Self::Default { expression, .. }
            | Self::Filter { expression }
            | Self::Vary(Variation { expression, .. }) => Some(expression),
            Self::Alias { .. }
            | Self::Availability { .. }
            | Self::Range { .. }
            | Self::Unfold(_) => None,
        }
    }

    pub(crate) fn code_mut(&mut self) -> Option<&mut Code> {
        match self {
            Self::Define { expression, .. }
            | Self::Redefine { expression, .. }
            | Self::Default { expression, .. }
            | Self::Filter { expression }
            | Self::Vary(Variation { expression, .. }) => Some(expression),
            Self::Alias { .. }
            | Self::Availability { .. }
            | Self::Range { .. }
            | Self::Unfold(_) => None,
        }
    }
}

/// What computes a column.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Code {
    /// An expression in the built-in language. C++ takes it over if it is given an object.
    BuiltIn(String),
    Cpp {
        cpp: String,
        columns: Vec<String>,
        /// Whether it is called once for each file, and not for each entry.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        is_per_sample: bool,
        /// Whether the columns are a function's arguments, and not names in an expression.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        is_function: bool,
    },
    Lookup {
        lookup: Arc<Lookup>,
        columns: Vec<String>,
    },
    /// One of the host's functions, and what to call it in a message.
    Python {
        function: usize,
        title: String,
        columns: Vec<String>,
    },
}

impl Code {
    /// Whether it runs without any of users' own code.
    pub(crate) fn is_built_in(&self) -> bool {
        matches!(self, Self::BuiltIn(_) | Self::Lookup { .. })
    }
}

/// A Vary step: alternative values for some columns, one for each tag.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Variation {
    pub name: String,
    pub tags: Vec<String>,
    pub columns: Vec<String>,
    /// The code that returns a list with a value for each tag.
    pub expression: Code,
    /// Whether the code returns one such list for each column.
    pub is_nested: bool,
}

/// A step that turns each variation's values into columns, and keeps the entries that pass in any.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Unfolding {
    /// Each variation's name and tag, with a new name for each column that it changes.
    pub variations: Vec<((String, String), BTreeMap<String, String>)>,
    /// The defined columns whose nominal values need be right only where the nominal cuts pass.
    pub unchecked: Vec<String>,
    /// The new columns whose bits say where the nominal cuts pass, and then those of each variation.
    pub masks: Vec<String>,
}

/// A result to compute from some columns at a node.
#[derive(Clone, Serialize, Deserialize)]
pub struct Action {
    pub node: NodeId,
    /// The name and tag of the variation to compute. None for the nominal result.
    pub variation: Option<(String, String)>,
    pub columns: Vec<String>,
    #[serde(flatten)]
    pub kind: ActionKind,
}

impl Action {
    /// Clones one of this action's partials, by encoding and decoding it.
    pub(crate) fn copy_of(&self, partial: &Partial) -> Partial {
        let mut bytes = Vec::new();
        partial.encode(&mut bytes);
        self.kind.decode(&self.columns, &mut &bytes[..]).expect("it is of this action")
    }

    /// Validates the options and the number of columns.
    pub(crate) fn check(&self) -> Result<()> {
        self.kind.check()?;
        let num_columns = match self.kind.input() {
            Input::Numbers(num_columns) => num_columns,
            Input::Integers | Input::Nested(_) => 1..=1,
            Input::Rows(_) => 0..=0,
        };
        match num_columns.contains(&self.columns.len()) {
            true => Ok(()),
            false => Err(Error::Invalid("an action has the wrong number of columns".into())),
        }
    }
}
