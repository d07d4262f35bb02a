//! An analysis as plain data. It has no types, so one plan serves files of different schemas.

use serde::{Deserialize, Serialize};
use skirret_column::DType;

use crate::Axis;

/// Raised whenever a plan that one release writes could mean something else to another.
pub(crate) const PLAN_VERSION: u32 = 1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    pub(crate) version: u32,
    pub(crate) table: String,
    pub(crate) ignore_bounds: bool,
    /// A tree in which parents come before their children. The first is the source.
    pub(crate) nodes: Vec<Node>,
    pub(crate) actions: Vec<Action>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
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
#[serde(rename_all = "snake_case")]
pub(crate) enum Step {
    Source,
    Define { name: String, expression: String },
    Filter { expression: String },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Action {
    pub node: NodeId,
    #[serde(flatten)]
    pub kind: ActionKind,
}

/// All but `Take` flatten lists.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum ActionKind {
    Count,
    /// The numbers of the entries. They count within a file, so a [`Drain`](crate::Drain) takes them.
    Entries,
    Total {
        column: String,
    },
    Extent {
        column: String,
        finite_only: bool,
    },
    Histogram {
        column: String,
        weight: Option<String>,
        binning: Binning,
    },
    /// The values themselves. Booking fills in the type that they have in the first file.
    Take {
        column: String,
        wanted: Option<(DType, usize)>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Binning {
    Fixed(Axis),
    /// Limits that cover the values, found in a pass of their own.
    Automatic {
        bins: usize,
    },
}

impl ActionKind {
    pub(crate) fn columns(&self) -> Vec<&str> {
        match self {
            Self::Count | Self::Entries => Vec::new(),
            Self::Total { column } | Self::Extent { column, .. } | Self::Take { column, .. } => {
                vec![column]
            }
            Self::Histogram { column, weight, .. } => {
                [column].into_iter().chain(weight).map(String::as_str).collect()
            }
        }
    }
}

impl Binning {
    pub(crate) fn bins(self) -> usize {
        let (Self::Fixed(Axis { bins, .. }) | Self::Automatic { bins }) = self;
        bins
    }
}
