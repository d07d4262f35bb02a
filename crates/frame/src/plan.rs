//! An analysis as plain data. It has no types, so one plan serves files of different schemas.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use skirret_column::Type;

use crate::Axis;

/// Raised whenever a plan that one release writes could mean something else to another.
pub(crate) const PLAN_VERSION: u32 = 1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    pub(crate) version: u32,
    pub(crate) ignore_bounds: bool,
    /// What stands in for a stored column in a file that lacks it.
    pub(crate) stored_types: BTreeMap<String, Type>,
    /// The formula of each alias of a TTree that a step computes. Every file must have the same.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) tree_aliases: BTreeMap<String, String>,
    /// A tree in which parents come before their children. They follow the source, which is node 0.
    pub(crate) nodes: Vec<Node>,
    pub(crate) actions: Vec<Action>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct NodeId(pub usize);

impl NodeId {
    pub const SOURCE: Self = Self(0);
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Node {
    pub parent: NodeId,
    pub step: Step,
}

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
}

impl Step {
    pub(crate) fn code(&self) -> Option<&Code> {
        match self {
            Self::Define { expression, .. }
            | Self::Redefine { expression, .. }
            | Self::Default { expression, .. }
            | Self::Filter { expression }
            | Self::Vary(Variation { expression, .. }) => Some(expression),
            Self::Alias { .. } | Self::Availability { .. } | Self::Range { .. } => None,
        }
    }

    pub(crate) fn code_mut(&mut self) -> Option<&mut Code> {
        match self {
            Self::Define { expression, .. }
            | Self::Redefine { expression, .. }
            | Self::Default { expression, .. }
            | Self::Filter { expression }
            | Self::Vary(Variation { expression, .. }) => Some(expression),
            Self::Alias { .. } | Self::Availability { .. } | Self::Range { .. } => None,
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
    },
    /// One of the host's functions, and what to call it in a message.
    Python {
        function: usize,
        title: String,
        columns: Vec<String>,
    },
}

/// Other values for some columns.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Variation {
    pub name: String,
    pub tags: Vec<String>,
    pub columns: Vec<String>,
    /// It gives a value for each tag.
    pub expression: Code,
    /// Whether it gives such a list for each column.
    pub is_nested: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Action {
    pub node: NodeId,
    /// The name and the tag of the one variation that it is for.
    pub variation: Option<(String, String)>,
    pub columns: Vec<String>,
    #[serde(flatten)]
    pub kind: ActionKind,
}

/// All but `Take` flatten lists. A column beyond those that one needs is a weight.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum ActionKind {
    Count,
    /// The numbers of the entries. They count within a file, so a [`Drain`](crate::Drain) takes them.
    Entries {
        /// The columns that it will want for them, which a server then sends along.
        #[serde(default)]
        stored: Vec<String>,
    },
    Total,
    /// Of integers, without rounding.
    ExactTotal,
    Extent {
        finite_only: bool,
    },
    /// Of integers, without rounding.
    ExactExtent,
    Moments,
    /// A profile has one more column than axes, and takes in only values within its limits, unless
    /// those are equal.
    Histogram {
        axes: Vec<Binning>,
        profile: Option<[f64; 2]>,
    },
    /// What a histogram would be filled with, for one whose axis is not known yet.
    Keep,
    /// The values themselves. Booking fills in the type that they have in the first file.
    Take {
        wanted: Option<Type>,
        /// Whether it is the table's own column, whatever the steps have made of its name.
        #[serde(default)]
        is_stored: bool,
    },
}

impl ActionKind {
    /// Whether its result grows with the entries.
    pub(crate) fn has_rows(&self) -> bool {
        matches!(self, Self::Entries { .. } | Self::Keep | Self::Take { .. })
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Binning {
    Fixed(Axis),
    /// Limits that cover the values, found in a pass of their own.
    Automatic {
        bins: usize,
    },
}

impl Binning {
    pub(crate) fn bins(&self) -> usize {
        let (Self::Fixed(Axis { bins, .. }) | Self::Automatic { bins }) = self;
        *bins
    }
}
