//! The resolved plan: a graph of columns and a tree of cuts, with every name looked up.
//!
//! A variation is a copy of just the columns and cuts that it changes. Later phases need not know
//! of variations, and all that they leave alone is shared.

mod variations;

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

pub(crate) use self::variations::VariationCopier;
use crate::Result;
use crate::ancestors::AncestorTree;
use crate::formula::Formula;
use crate::plan::{Action, Code, NodeId, Step, Unfolding, Variation};

/// The index of a column in a [`ResolvedPlan`]. It is higher than those of the column's inputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct ColumnId(pub usize);

/// The index of a cut in a [`ResolvedPlan`]. It is higher than that of the cut's parent.
pub(crate) type CutId = usize;
pub(crate) const ALL_ENTRIES: CutId = 0;

/// ROOT's prefix for the column that holds the sizes of a list column.
pub(crate) const SIZE_PREFIX: &str = "R_rdf_sizeof_";
/// The most dots that are searched for the end of a redefined column's name.
const MAX_DOTS: usize = 16;

/// One node in the graph of columns: an operation and its inputs.
#[derive(Clone)]
pub(crate) struct Column {
    pub operation: Operation,
    pub inputs: Vec<ColumnId>,
    /// Whether users' own code computes it, or any column that it depends on.
    pub follows_call: bool,
    varied_by: Varies,
}

/// How a column is computed from its inputs.
#[derive(Clone)]
pub(crate) enum Operation {
    /// A name that no step defines, and that is looked up in the file.
    Stored(String),
    /// A formula, with one input for each of its names, in their order.
    Computed(Arc<Formula>),
    /// The first input if the file has it, and else the second.
    Coalesce,
    /// The first input if the file has such a column, and else a member or the size of the second.
    Access(Access),
    /// True if the presence of the input equals `is_wanted`.
    Availability { is_wanted: bool },
    /// The input unchanged, marked as one of the columns of a Vary.
    Varied { vary_idx: usize, column_idx: usize },
    /// One of the alternatives in the first input, which replaces the nominal second.
    Variant { vary_idx: usize, column_idx: usize, tag_idx: usize },
    /// The input for the entries that pass this cut, and zero for the others.
    Widened(CutId),
    /// The input, whose faults count only for the entries that pass this cut.
    UncheckedOutside(CutId),
    /// A bit for each of these cuts that the entry passes.
    Mask(Vec<CutId>),
}

impl Column {
    /// Returns the cut at which the inputs are needed, if this column is needed at `place`.
    pub(crate) fn place_of_inputs(&self, place: CutId) -> CutId {
        if let Operation::Widened(cut) = self.operation { cut } else { place }
    }

    /// Whether it refers to other cuts than its own, which must all be applied before it.
    pub(crate) fn joins_cuts(&self) -> bool {
        matches!(
            self.operation,
            Operation::Widened(_) | Operation::UncheckedOutside(_) | Operation::Mask(_)
        )
    }
}

/// What a name such as `jet.pt` takes from the column that it starts with.
#[derive(Clone)]
pub(crate) enum Access {
    /// The member at the end of a path such as `p4.fE`.
    Member(String),
    Size,
}

/// How a cut selects among the survivors of its parent.
#[derive(Clone, Copy)]
pub(crate) enum Cut {
    All,
    Where(ColumnId),
    /// A Range step's begin, end and stride.
    Range([u64; 3]),
    /// The union of its [members](ResolvedPlan::members_of).
    Any,
}

/// A Vary step. `options` is the column that holds the alternative values.
#[derive(Clone)]
pub(crate) struct Vary {
    pub node: NodeId,
    pub variation: Variation,
    pub options: ColumnId,
}

/// The indices of some Vary steps.
type Varies = Arc<BTreeSet<usize>>;

/// What a step binds a name to.
#[derive(Clone)]
enum Symbol {
    Defined(ColumnId),
    /// The column that a Vary substitutes. It does not count as a definition.
    Varied(ColumnId),
    Alias(String),
}

/// A plan's steps as columns and cuts, with the symbol table that maps names to them.
#[derive(Clone)]
pub(crate) struct ResolvedPlan {
    nodes: AncestorTree,
    cut_by_node: Vec<CutId>,
    /// The bindings of each name, in the order of their nodes.
    symbols: HashMap<String, Vec<(NodeId, Symbol)>>,
    stored: HashMap<String, ColumnId>,
    /// The [`Operation::Access`] columns, by their inputs.
    accesses: HashMap<[ColumnId; 2], ColumnId>,
    pub columns: Vec<Column>,
    pub cut_tree: AncestorTree,
    cuts: Vec<(Cut, Varies)>,
    members_by_cut: HashMap<CutId, Vec<CutId>>,
    pub varies: Vec<Vary>,
}

impl ResolvedPlan {
    pub(crate) fn new() -> Self {
        Self {
            nodes: AncestorTree::new(),
            cut_by_node: vec![ALL_ENTRIES],
            symbols: HashMap::new(),
            stored: HashMap::new(),
            accesses: HashMap::new(),
            columns: Vec::new(),
            cut_tree: AncestorTree::new(),
            cuts: vec![(Cut::All, Varies::default())],
            members_by_cut: HashMap::new(),
            varies: Vec::new(),
        }
    }

    /// Resolves a step, and adds it as the next node.
    pub(crate) fn push(&mut self, parent: NodeId, step: &Step) -> Result<NodeId> {
        let node = NodeId(self.cut_by_node.len());
        let mut cut = self.cut_at(parent);
        let mut symbols = Vec::new();
        match step {
            Step::Define { name, expression } | Step::Redefine { name, expression } => {
                symbols.push((name, Symbol::Defined(self.computed(parent, expression)?)));
            }
            Step::Alias { name, target } => {
                symbols.push((name, Symbol::Alias(self.unaliased(parent, target).into())))
            }
            Step::Default { name, expression } => {
                let inputs = vec![self.column(parent, name), self.computed(parent, expression)?];
                symbols.push((name, Symbol::Defined(self.add_column(Operation::Coalesce, inputs))));
            }
            Step::Filter { expression } => {
                let condition = self.computed(parent, expression)?;
                cut = self.add_cut(cut, Cut::Where(condition));
            }
            &Step::Availability { ref name, is_wanted } => {
                let inputs = vec![self.column(parent, name)];
                let condition = self.add_column(Operation::Availability { is_wanted }, inputs);
                cut = self.add_cut(cut, Cut::Where(condition));
            }
            &Step::Range { begin, end, stride } => {
                cut = self.add_cut(cut, Cut::Range([begin, end, stride]))
            }
            Step::Vary(variation) => {
                let options = self.computed(parent, &variation.expression)?;
                let vary_idx = self.varies.len();
                self.varies.push(Vary { node, variation: variation.clone(), options });
                for (column_idx, name) in variation.columns.iter().enumerate() {
                    let nominal = self.column(parent, name);
                    let varied =
                        self.add_column(Operation::Varied { vary_idx, column_idx }, vec![nominal]);
                    Arc::make_mut(&mut self.columns[varied.0].varied_by).insert(vary_idx);
                    symbols.push((name, Symbol::Varied(varied)));
                }
            }
            Step::Unfold(unfolding) => {
                let defined;
                (cut, defined) = self.unfold(parent, unfolding);
                symbols.extend(defined.into_iter().map(|(name, id)| (name, Symbol::Defined(id))));
            }
        }
        for (name, symbol) in symbols {
            let name = self.unaliased(parent, name).to_owned();
            self.symbols.entry(name).or_default().push((node, symbol));
        }
        self.nodes.push(parent.0);
        self.cut_by_node.push(cut);
        Ok(node)
    }

    /// Adds the column that `code` computes, for the step that is being added after `parent`.
    fn computed(&mut self, parent: NodeId, code: &Code) -> Result<ColumnId> {
        let formula = Formula::new(NodeId(self.cut_by_node.len()), code)?;
        let inputs = formula.names.iter().map(|name| self.column(parent, name)).collect();
        Ok(self.add_column(Operation::Computed(Arc::new(formula)), inputs))
    }

    pub(crate) fn formula(&self, id: ColumnId) -> Option<&Formula> {
        if let Operation::Computed(formula) = &self.columns[id.0].operation {
            Some(formula)
        } else {
            None
        }
    }

    /// Returns the path to an [`Operation::Variant`]'s value: each index, and the length that its
    /// list must have.
    pub(crate) fn path_to_variant(&self, operation: &Operation) -> Vec<(usize, usize)> {
        let &Operation::Variant { vary_idx, column_idx, tag_idx } = operation else {
            return Vec::new();
        };
        let Variation { is_nested, columns, tags, .. } = &self.varies[vary_idx].variation;
        let to_column = is_nested.then_some((column_idx, columns.len()));
        to_column.into_iter().chain([(tag_idx, tags.len())]).collect()
    }

    /// Whether a column has been replaced by one of its variations.
    fn is_variant(&self, mut id: ColumnId) -> bool {
        while let Operation::Varied { .. } = self.columns[id.0].operation {
            id = self.columns[id.0].inputs[0];
        }
        matches!(self.columns[id.0].operation, Operation::Variant { .. })
    }

    fn add_column(&mut self, operation: Operation, inputs: Vec<ColumnId>) -> ColumnId {
        let varied_by = union(inputs.iter().map(|input| &self.columns[input.0].varied_by));
        let is_call = matches!(&operation, Operation::Computed(formula) if formula.route.is_call());
        let follows_call = is_call || inputs.iter().any(|input| self.columns[input.0].follows_call);
        self.columns.push(Column { operation, inputs, follows_call, varied_by });
        ColumnId(self.columns.len() - 1)
    }

    fn add_cut(&mut self, parent: CutId, cut: Cut) -> CutId {
        let of_condition = if let Cut::Where(condition) = cut {
            Some(&self.columns[condition.0].varied_by)
        } else {
            None
        };
        self.cuts.push((cut, union(of_condition.into_iter().chain([&self.cuts[parent].1]))));
        self.cut_tree.push(parent)
    }

    /// Resolves an Unfold step. Returns its cut, and the columns that it defines.
    fn unfold<'a>(
        &mut self,
        parent: NodeId,
        step: &'a Unfolding,
    ) -> (CutId, Vec<(&'a String, ColumnId)>) {
        let nominal_cut = self.cut_at(parent);
        let mut members = vec![nominal_cut];
        let mut defined = Vec::new();
        for (variation, new_names) in &step.variations {
            let mut copier = VariationCopier::new(self, variation);
            let cut = copier.cut(self, nominal_cut);
            members.push(cut);
            for (name, new_name) in new_names {
                let nominal = self.column(parent, name);
                let varied = copier.column(self, nominal);
                defined.push((new_name, self.add_column(Operation::Widened(cut), vec![varied])));
            }
        }
        for name in &step.unchecked {
            let inputs = vec![self.column(parent, name)];
            defined.push((name, self.add_column(Operation::UncheckedOutside(nominal_cut), inputs)));
        }
        for (name, cuts) in step.masks.iter().zip(members.chunks(u64::BITS as usize)) {
            defined.push((name, self.add_column(Operation::Mask(cuts.into()), Vec::new())));
        }
        (self.add_union(members), defined)
    }

    /// Adds a cut that keeps the entries which pass any of the `members`.
    pub(crate) fn add_union(&mut self, members: Vec<CutId>) -> CutId {
        let cut = self.add_cut(self.last_common_cut(&members), Cut::Any);
        self.members_by_cut.insert(cut, members);
        cut
    }

    pub(crate) fn last_common_cut(&self, cuts: &[CutId]) -> CutId {
        cuts.iter().copied().reduce(|a, b| self.cut_tree.common(a, b)).unwrap_or(ALL_ENTRIES)
    }

    /// Yields a cut, and then its ancestors up to the root.
    pub(crate) fn path_from(&self, cut: CutId) -> impl Iterator<Item = CutId> {
        std::iter::successors(Some(cut), |&cut| {
            (cut != ALL_ENTRIES).then(|| self.cut_tree.parent(cut))
        })
    }

    /// Returns `ends`, and all the cuts that must be applied to know their survivors.
    pub(crate) fn cuts_leading_to(&self, ends: impl IntoIterator<Item = CutId>) -> BTreeSet<CutId> {
        let mut cuts = BTreeSet::from([ALL_ENTRIES]);
        let mut to_visit = Vec::from_iter(ends);
        while let Some(cut) = to_visit.pop() {
            if cuts.insert(cut) {
                to_visit.push(self.cut_tree.parent(cut));
                to_visit.extend(self.members_of(cut));
            }
        }
        cuts
    }

    /// Makes a cut keep every entry, for a source of only its survivors.
    /// Its ancestors must be opened too.
    pub(crate) fn open_cut(&mut self, cut: CutId) {
        self.cuts[cut].0 = Cut::All;
    }

    /// Returns the cuts that a [`Cut::Any`] unites. Other cuts have none.
    pub(crate) fn members_of(&self, cut: CutId) -> &[CutId] {
        self.members_by_cut.get(&cut).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn cut_at(&self, node: NodeId) -> CutId {
        self.cut_by_node[node.0]
    }

    pub(crate) fn cut(&self, id: CutId) -> Cut {
        self.cuts[id].0
    }

    /// Whether `earlier` is `node` or one of its ancestors.
    pub(crate) fn leads_to(&self, earlier: NodeId, node: NodeId) -> bool {
        self.nodes.leads_to(earlier.0, node.0)
    }

    /// Yields the bindings of a name that are visible at `node`, the latest first.
    fn history<'a>(
        &'a self,
        node: NodeId,
        name: &str,
    ) -> impl Iterator<Item = &'a (NodeId, Symbol)> + use<'a> {
        let all = self.symbols.get(name).map_or(&[][..], Vec::as_slice);
        let earlier = all[..all.partition_point(|(other, _)| *other <= node)].iter().rev();
        earlier.filter(move |(other, _)| self.leads_to(*other, node))
    }

    /// Returns the target of an alias, or else `name`. As in ROOT, an alias follows its column
    /// through any later Redefine or Vary.
    pub(crate) fn unaliased<'a>(&'a self, node: NodeId, name: &'a str) -> &'a str {
        if let Some((_, Symbol::Alias(target))) = self.history(node, name).next() {
            target
        } else {
            name
        }
    }

    /// Resolves a name as `node` sees it. A stored column or a member is added on first use.
    pub(crate) fn column(&mut self, node: NodeId, name: &str) -> ColumnId {
        let name = self.unaliased(node, name);
        if let Some((_, Symbol::Defined(id) | Symbol::Varied(id))) = self.history(node, name).next()
        {
            return *id;
        }
        let name = name.to_owned();
        let stored = match self.stored.get(&name) {
            Some(&id) => id,
            None => self.add_column(Operation::Stored(name.clone()), Vec::new()),
        };
        self.stored.insert(name.clone(), stored);
        let (whole, access) = match (name.strip_prefix(SIZE_PREFIX), self.owner(node, &name)) {
            (Some(list), _) if !list.starts_with(SIZE_PREFIX) => (list, Access::Size),
            (_, Some((object, path))) => (object, Access::Member(path.into())),
            _ => return stored,
        };
        let inputs = [stored, self.column(node, whole)];
        let existing = self.accesses.get(&inputs).copied();
        let id =
            existing.unwrap_or_else(|| self.add_column(Operation::Access(access), inputs.into()));
        *self.accesses.entry(inputs).or_insert(id)
    }

    /// Splits `jet.p4.fE` into the longest prefix that a step has bound, and a member path.
    pub(crate) fn owner<'a>(&self, node: NodeId, name: &'a str) -> Option<(&'a str, &'a str)> {
        let is_bound = |&(end, _): &(usize, _)| self.history(node, &name[..end]).next().is_some();
        let (end, _) = name.match_indices('.').take(MAX_DOTS).filter(is_bound).last()?;
        Some((&name[..end], &name[end + 1..]))
    }

    /// The last step up to `node` that defined `name`, or made it an alias.
    pub(crate) fn definition(&self, node: NodeId, name: &str) -> Option<NodeId> {
        let mut history = self.history(node, name);
        history.find(|(_, symbol)| !matches!(symbol, Symbol::Varied(_))).map(|(node, _)| *node)
    }

    /// Returns the names that are defined at `node`, in the order of their definitions.
    pub(crate) fn defined_names(&self, node: NodeId) -> Vec<&str> {
        let names =
            self.symbols.keys().filter_map(|name| Some((self.definition(node, name)?, &**name)));
        names.collect::<BTreeSet<_>>().into_iter().map(|(_, name)| name).collect()
    }

    /// Yields the predicate of each filter on the way to `node`, the last first.
    pub(crate) fn conditions_at(&self, node: NodeId) -> impl Iterator<Item = ColumnId> {
        self.path_from(self.cut_at(node)).filter_map(|cut| {
            if let Cut::Where(condition) = self.cut(cut) { Some(condition) } else { None }
        })
    }

    /// Returns the columns that an action takes, and the alternatives of its variation.
    pub(crate) fn columns_of(&mut self, action: &Action) -> Vec<ColumnId> {
        let mut columns: Vec<_> =
            action.columns.iter().map(|name| self.column(action.node, name)).collect();
        let is_for_action = |vary: &&Vary| {
            action.variation.as_ref().is_some_and(|(name, _)| *name == vary.variation.name)
        };
        columns.extend(self.varies.iter().filter(is_for_action).map(|vary| vary.options));
        columns
    }

    /// The Vary steps that change a cut or any of these columns.
    pub(crate) fn variations_of(&self, cut: CutId, columns: &[ColumnId]) -> Vec<&Variation> {
        let of_columns = columns.iter().map(|column| &self.columns[column.0].varied_by);
        union(of_columns.chain([&self.cuts[cut].1]))
            .iter()
            .map(|&idx| &self.varies[idx].variation)
            .collect()
    }
}

/// Unites sets of Vary steps. Most steps add nothing, and so share the set of an earlier one.
fn union<'a>(sets: impl Iterator<Item = &'a Varies>) -> Varies {
    sets.fold(Varies::default(), |so_far, next| match () {
        () if Arc::ptr_eq(&so_far, next) || so_far.is_subset(next) => Arc::clone(next),
        () if next.is_subset(&so_far) => so_far,
        () => Arc::new(&*so_far | &**next),
    })
}
