//! A plan with its names resolved: columns that are made of columns, and cuts that follow cuts.
//!
//! A variation is a copy of just the columns and the cuts that it changes. From there on nothing
//! needs to know of variations, and all that they leave alone is shared.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use crate::Result;
use crate::formula::Formula;
use crate::plan::{Action, Code, NodeId, Step, Unfolding, Variation};
use crate::tree::Tree;

/// A column comes after those that it is made of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct ColumnId(pub usize);

/// A cut comes after its parent.
pub(crate) type CutId = usize;
pub(crate) const ALL_ENTRIES: CutId = 0;

/// Before the name of a column of lists, it names their sizes.
pub(crate) const SIZE_PREFIX: &str = "R_rdf_sizeof_";
/// The most that the name of a redefined column has.
const MOST_DOTS: usize = 16;

#[derive(Clone)]
pub(crate) struct Column {
    pub recipe: Recipe,
    pub inputs: Vec<ColumnId>,
    /// Whether users' own code computes it, or one that it is made of.
    pub follows_call: bool,
    varied_by: Varies,
}

#[derive(Clone)]
pub(crate) enum Recipe {
    /// A name that no step explains.
    Stored(String),
    /// There is an input for each of the formula's names, in their order.
    Computed(Arc<Formula>),
    /// The first input if the file has it, and else the second.
    OrElse,
    /// Its first input if the file has such a column, and else this part of the second.
    Inside(Access),
    /// Whether the file having its input is as wanted.
    Availability { is_wanted: bool },
    /// Its input, which is this column of a Vary.
    Varied { vary_idx: usize, column_idx: usize },
    /// One of the values of its first input, in place of the second.
    Variant { vary_idx: usize, column_idx: usize, tag_idx: usize },
    /// Its input for the entries that pass this cut, and zero for the others.
    Widened(CutId),
    /// Its input, whose faults count only for the entries that pass this cut.
    UncheckedOutside(CutId),
    /// A bit for each of these cuts that the entry passes.
    Mask(Vec<CutId>),
}

impl Column {
    /// The cut for whose survivors its inputs are needed, if it is needed for those of `place`.
    pub(crate) fn place_of_inputs(&self, place: CutId) -> CutId {
        if let Recipe::Widened(cut) = self.recipe { cut } else { place }
    }

    /// Whether it looks at other cuts than its own, which must all have been made before it.
    pub(crate) fn joins_cuts(&self) -> bool {
        matches!(self.recipe, Recipe::Widened(_) | Recipe::UncheckedOutside(_) | Recipe::Mask(_))
    }
}

/// What a name asks of the column that it is made from.
#[derive(Clone)]
pub(crate) enum Access {
    /// The member at the end of a path such as `p4.fE`.
    Member(String),
    Size,
}

#[derive(Clone, Copy)]
pub(crate) enum Cut {
    All,
    Where(ColumnId),
    /// Its begin, end and stride.
    Range([u64; 3]),
    /// What passes any of its [members](Flow::members_of).
    Any,
}

#[derive(Clone)]
pub(crate) struct Vary {
    pub node: NodeId,
    pub variation: Variation,
    pub options: ColumnId,
}

/// The indices of some Vary steps.
type Varies = Arc<BTreeSet<usize>>;

#[derive(Clone)]
enum Meaning {
    Defined(ColumnId),
    /// A Vary puts this in place of a column, without defining one.
    Varied(ColumnId),
    Alias(String),
}

#[derive(Clone)]
pub(crate) struct Flow {
    nodes: Tree,
    cut_by_node: Vec<CutId>,
    /// In the order of the nodes.
    meanings: HashMap<String, Vec<(NodeId, Meaning)>>,
    stored: HashMap<String, ColumnId>,
    /// By the inputs of each.
    insides: HashMap<[ColumnId; 2], ColumnId>,
    pub columns: Vec<Column>,
    pub cut_tree: Tree,
    cuts: Vec<(Cut, Varies)>,
    members_by_cut: HashMap<CutId, Vec<CutId>>,
    pub varies: Vec<Vary>,
}

impl Flow {
    pub(crate) fn new() -> Self {
        Self {
            nodes: Tree::new(),
            cut_by_node: vec![ALL_ENTRIES],
            meanings: HashMap::new(),
            stored: HashMap::new(),
            insides: HashMap::new(),
            columns: Vec::new(),
            cut_tree: Tree::new(),
            cuts: vec![(Cut::All, Varies::default())],
            members_by_cut: HashMap::new(),
            varies: Vec::new(),
        }
    }

    /// Adds the next node.
    pub(crate) fn push(&mut self, parent: NodeId, step: &Step) -> Result<NodeId> {
        let (node, mut cut) = (NodeId(self.cut_by_node.len()), self.cut_at(parent));
        let mut meanings = Vec::new();
        match step {
            Step::Define { name, expression } | Step::Redefine { name, expression } => {
                meanings.push((name, Meaning::Defined(self.computed(parent, expression)?)));
            }
            Step::Alias { name, target } => {
                meanings.push((name, Meaning::Alias(self.unaliased(parent, target).into())))
            }
            Step::Default { name, expression } => {
                let inputs = vec![self.column(parent, name), self.computed(parent, expression)?];
                meanings.push((name, Meaning::Defined(self.add_column(Recipe::OrElse, inputs))));
            }
            Step::Filter { expression } => {
                let condition = self.computed(parent, expression)?;
                cut = self.add_cut(cut, Cut::Where(condition));
            }
            &Step::Availability { ref name, is_wanted } => {
                let inputs = vec![self.column(parent, name)];
                let condition = self.add_column(Recipe::Availability { is_wanted }, inputs);
                cut = self.add_cut(cut, Cut::Where(condition));
            }
            &Step::Range { begin, end, stride } => {
                cut = self.add_cut(cut, Cut::Range([begin, end, stride]))
            }
            Step::Vary(variation) => {
                let (options, vary_idx) =
                    (self.computed(parent, &variation.expression)?, self.varies.len());
                self.varies.push(Vary { node, variation: variation.clone(), options });
                for (column_idx, name) in variation.columns.iter().enumerate() {
                    let nominal = self.column(parent, name);
                    let varied =
                        self.add_column(Recipe::Varied { vary_idx, column_idx }, vec![nominal]);
                    Arc::make_mut(&mut self.columns[varied.0].varied_by).insert(vary_idx);
                    meanings.push((name, Meaning::Varied(varied)));
                }
            }
            Step::Unfold(unfolding) => {
                let defined;
                (cut, defined) = self.unfold(parent, unfolding);
                meanings.extend(defined.into_iter().map(|(name, id)| (name, Meaning::Defined(id))));
            }
        }
        for (name, meaning) in meanings {
            let name = self.unaliased(parent, name).to_owned();
            self.meanings.entry(name).or_default().push((node, meaning));
        }
        self.nodes.push(parent.0);
        self.cut_by_node.push(cut);
        Ok(node)
    }

    /// For the step that is being added after `parent`.
    fn computed(&mut self, parent: NodeId, code: &Code) -> Result<ColumnId> {
        let formula = Formula::new(NodeId(self.cut_by_node.len()), code)?;
        let inputs = formula.names.iter().map(|name| self.column(parent, name)).collect();
        Ok(self.add_column(Recipe::Computed(Arc::new(formula)), inputs))
    }

    pub(crate) fn formula(&self, id: ColumnId) -> Option<&Formula> {
        if let Recipe::Computed(formula) = &self.columns[id.0].recipe {
            Some(formula)
        } else {
            None
        }
    }

    /// For a [`Recipe::Variant`], each index on the way to its value and the length that its list must have.
    pub(crate) fn path_to_variant(&self, recipe: &Recipe) -> Vec<(usize, usize)> {
        let &Recipe::Variant { vary_idx, column_idx, tag_idx } = recipe else { return Vec::new() };
        let Variation { is_nested, columns, tags, .. } = &self.varies[vary_idx].variation;
        let to_column = is_nested.then_some((column_idx, columns.len()));
        to_column.into_iter().chain([(tag_idx, tags.len())]).collect()
    }

    /// Whether a column has been replaced by one of its variations.
    fn is_variant(&self, mut id: ColumnId) -> bool {
        while let Recipe::Varied { .. } = self.columns[id.0].recipe {
            id = self.columns[id.0].inputs[0];
        }
        matches!(self.columns[id.0].recipe, Recipe::Variant { .. })
    }

    fn add_column(&mut self, recipe: Recipe, inputs: Vec<ColumnId>) -> ColumnId {
        let varied_by = union(inputs.iter().map(|input| &self.columns[input.0].varied_by));
        let is_call = matches!(&recipe, Recipe::Computed(formula) if formula.route.is_call());
        let follows_call = is_call || inputs.iter().any(|input| self.columns[input.0].follows_call);
        self.columns.push(Column { recipe, inputs, follows_call, varied_by });
        ColumnId(self.columns.len() - 1)
    }

    fn add_cut(&mut self, parent: CutId, cut: Cut) -> CutId {
        let own = if let Cut::Where(condition) = cut {
            Some(&self.columns[condition.0].varied_by)
        } else {
            None
        };
        self.cuts.push((cut, union(own.into_iter().chain([&self.cuts[parent].1]))));
        self.cut_tree.push(parent)
    }

    /// Gives the cut of the step, and the columns that it defines.
    fn unfold<'a>(
        &mut self,
        parent: NodeId,
        step: &'a Unfolding,
    ) -> (CutId, Vec<(&'a String, ColumnId)>) {
        let nominal_cut = self.cut_at(parent);
        let mut members = vec![nominal_cut];
        let mut defined = Vec::new();
        for (variation, new_names) in &step.variations {
            let mut universe = Universe::new(self, variation);
            let cut = universe.cut(self, nominal_cut);
            members.push(cut);
            for (name, new_name) in new_names {
                let nominal = self.column(parent, name);
                let varied = universe.column(self, nominal);
                defined.push((new_name, self.add_column(Recipe::Widened(cut), vec![varied])));
            }
        }
        for name in &step.unchecked {
            let inputs = vec![self.column(parent, name)];
            defined.push((name, self.add_column(Recipe::UncheckedOutside(nominal_cut), inputs)));
        }
        for (name, cuts) in step.masks.iter().zip(members.chunks(u64::BITS as usize)) {
            defined.push((name, self.add_column(Recipe::Mask(cuts.into()), Vec::new())));
        }
        (self.add_union(members), defined)
    }

    /// Adds the cut that keeps what passes any of the `members`.
    pub(crate) fn add_union(&mut self, members: Vec<CutId>) -> CutId {
        let cut = self.add_cut(self.last_common_cut(&members), Cut::Any);
        self.members_by_cut.insert(cut, members);
        cut
    }

    pub(crate) fn last_common_cut(&self, cuts: &[CutId]) -> CutId {
        cuts.iter().copied().reduce(|a, b| self.cut_tree.common(a, b)).unwrap_or(ALL_ENTRIES)
    }

    /// A cut, and then those before it.
    pub(crate) fn path_from(&self, cut: CutId) -> impl Iterator<Item = CutId> {
        std::iter::successors(Some(cut), |&cut| {
            (cut != ALL_ENTRIES).then(|| self.cut_tree.parent(cut))
        })
    }

    /// All the cuts that must be made to know the survivors of `ends`, and those.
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

    /// Has a cut keep every entry, for a source that has only its survivors. So must those before it.
    pub(crate) fn open_cut(&mut self, cut: CutId) {
        self.cuts[cut].0 = Cut::All;
    }

    /// The cuts that a [`Cut::Any`] is made of. Others have none.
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

    /// What the steps up to `node` have made of a name, the latest first.
    fn history<'a>(
        &'a self,
        node: NodeId,
        name: &str,
    ) -> impl Iterator<Item = &'a (NodeId, Meaning)> + use<'a> {
        let all = self.meanings.get(name).map_or(&[][..], Vec::as_slice);
        let earlier = all[..all.partition_point(|(other, _)| *other <= node)].iter().rev();
        earlier.filter(move |(other, _)| self.leads_to(*other, node))
    }

    /// As in ROOT, an alias follows its column through any later Redefine or Vary.
    pub(crate) fn unaliased<'a>(&'a self, node: NodeId, name: &'a str) -> &'a str {
        if let Some((_, Meaning::Alias(target))) = self.history(node, name).next() {
            target
        } else {
            name
        }
    }

    pub(crate) fn column(&mut self, node: NodeId, name: &str) -> ColumnId {
        let name = self.unaliased(node, name);
        if let Some((_, Meaning::Defined(id) | Meaning::Varied(id))) =
            self.history(node, name).next()
        {
            return *id;
        }
        let name = name.to_owned();
        let stored = match self.stored.get(&name) {
            Some(&id) => id,
            None => self.add_column(Recipe::Stored(name.clone()), Vec::new()),
        };
        self.stored.insert(name.clone(), stored);
        let (whole, access) = match (name.strip_prefix(SIZE_PREFIX), self.owner(node, &name)) {
            (Some(list), _) if !list.starts_with(SIZE_PREFIX) => (list, Access::Size),
            (_, Some((object, path))) => (object, Access::Member(path.into())),
            _ => return stored,
        };
        let inputs = [stored, self.column(node, whole)];
        let known = self.insides.get(&inputs).copied();
        let id = known.unwrap_or_else(|| self.add_column(Recipe::Inside(access), inputs.into()));
        *self.insides.entry(inputs).or_insert(id)
    }

    /// Splits `jet.p4.fE` into a name that some step has given a meaning, and the path after it.
    pub(crate) fn owner<'a>(&self, node: NodeId, name: &'a str) -> Option<(&'a str, &'a str)> {
        let has_meaning =
            |&(end, _): &(usize, _)| self.history(node, &name[..end]).next().is_some();
        let (end, _) = name.match_indices('.').take(MOST_DOTS).filter(has_meaning).last()?;
        Some((&name[..end], &name[end + 1..]))
    }

    /// The last step up to `node` that defined `name`, or made it an alias.
    pub(crate) fn definition(&self, node: NodeId, name: &str) -> Option<NodeId> {
        let mut history = self.history(node, name);
        history.find(|(_, meaning)| !matches!(meaning, Meaning::Varied(_))).map(|(node, _)| *node)
    }

    /// In the order of their definitions.
    pub(crate) fn defined_names(&self, node: NodeId) -> Vec<&str> {
        let names =
            self.meanings.keys().filter_map(|name| Some((self.definition(node, name)?, &**name)));
        names.collect::<BTreeSet<_>>().into_iter().map(|(_, name)| name).collect()
    }

    /// Those of the filters on the way to `node`.
    pub(crate) fn conditions_at(&self, node: NodeId) -> impl Iterator<Item = ColumnId> {
        self.path_from(self.cut_at(node)).filter_map(|cut| {
            if let Cut::Where(condition) = self.cut(cut) { Some(condition) } else { None }
        })
    }

    /// Those that an action takes, and that its variation comes from.
    pub(crate) fn columns_of(&mut self, action: &Action) -> Vec<ColumnId> {
        let mut columns: Vec<_> =
            action.columns.iter().map(|name| self.column(action.node, name)).collect();
        let is_own = |vary: &&Vary| {
            action.variation.as_ref().is_some_and(|(name, _)| *name == vary.variation.name)
        };
        columns.extend(self.varies.iter().filter(is_own).map(|vary| vary.options));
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

/// Most steps add nothing, and so share the set of an earlier one.
fn union<'a>(sets: impl Iterator<Item = &'a Varies>) -> Varies {
    sets.fold(Varies::default(), |so_far, next| match () {
        () if Arc::ptr_eq(&so_far, next) || so_far.is_subset(next) => Arc::clone(next),
        () if next.is_subset(&so_far) => so_far,
        () => Arc::new(&*so_far | &**next),
    })
}

/// The copies that one variation makes.
pub(crate) struct Universe {
    /// For each Vary that has its name and its tag, the tag's index.
    tag_idxs: HashMap<usize, usize>,
    columns: HashMap<ColumnId, ColumnId>,
    cuts: HashMap<CutId, CutId>,
}

impl Universe {
    pub(crate) fn new(flow: &Flow, (name, tag): &(String, String)) -> Self {
        let tag_idx = |(idx, Vary { variation, .. }): (usize, &Vary)| {
            Some((
                idx,
                variation.tags.iter().position(|own| variation.name == *name && own == tag)?,
            ))
        };
        let tag_idxs = flow.varies.iter().enumerate().filter_map(tag_idx).collect();
        Self { tag_idxs, columns: HashMap::new(), cuts: HashMap::new() }
    }

    fn is_among(&self, varies: &Varies) -> bool {
        self.tag_idxs.keys().any(|idx| varies.contains(idx))
    }

    pub(crate) fn column(&mut self, flow: &mut Flow, wanted: ColumnId) -> ColumnId {
        let (mut to_copy, mut pending) = (BTreeSet::new(), vec![wanted]);
        while let Some(id) = pending.pop() {
            let column = &flow.columns[id.0];
            if self.is_among(&column.varied_by)
                && !self.columns.contains_key(&id)
                && to_copy.insert(id)
            {
                pending.extend(&column.inputs);
            }
        }
        for id in to_copy {
            let Column { mut recipe, mut inputs, .. } = flow.columns[id.0].clone();
            inputs.iter_mut().for_each(|input| *input = *self.columns.get(input).unwrap_or(input));
            if let Recipe::Varied { vary_idx, column_idx } = recipe
                && let Some(&tag_idx) = self.tag_idxs.get(&vary_idx)
                // As in ROOT, the first of two steps that vary a column under one name and tag counts.
                && !flow.is_variant(inputs[0])
            {
                recipe = Recipe::Variant { vary_idx, column_idx, tag_idx };
                inputs.insert(0, flow.varies[vary_idx].options);
            }
            self.columns.insert(id, flow.add_column(recipe, inputs));
        }
        *self.columns.get(&wanted).unwrap_or(&wanted)
    }

    pub(crate) fn cut(&mut self, flow: &mut Flow, mut id: CutId) -> CutId {
        let mut to_copy = Vec::new();
        while self.is_among(&flow.cuts[id].1) && !self.cuts.contains_key(&id) {
            to_copy.push(id);
            id = flow.cut_tree.parent(id);
        }
        let start = *self.cuts.get(&id).unwrap_or(&id);
        to_copy.into_iter().rfold(start, |parent, id| {
            let cut = match flow.cut(id) {
                Cut::Where(condition) => Cut::Where(self.column(flow, condition)),
                other => other,
            };
            *self.cuts.entry(id).or_insert(flow.add_cut(parent, cut))
        })
    }
}
