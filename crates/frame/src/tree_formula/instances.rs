//! The loop of a formula, and the item that each branch has in each of its instances.
//!
//! The dimensions of a branch that have no index are *free*. The first free dimensions of all the
//! branches run together, up to the shortest, and so do the second ones inside those.

use skirret_column::{Layout, ListKind};

use super::Outcome;
use super::parser::{Branch, Node};
use super::steps::Operand;
use super::translator::{Translator, Value};

/// A position that no list has.
const NOWHERE: &str = "4e9";

/// The loop over a formula's instances within one entry.
#[derive(Default)]
pub(super) struct Instances {
    /// For each level of the loop, from the outermost, its index in each instance.
    pub indices: Vec<Operand>,
    /// Without a loop, whether the entry has its one instance. None if every entry has.
    pub exists: Option<Operand>,
    /// The size of the loop, if that is the one of a single dimension.
    only_size: Option<Operand>,
}

/// One dimension of a branch. A frame has those of `x[n][2][3]` in one flat list.
struct Dimension {
    /// Its fixed size. None if the length of its list decides it.
    size: Option<u32>,
    /// How far its items lie apart in the list.
    stride: u32,
    starts_list: bool,
}

/// The state of indexing into a branch, dimension by dimension.
struct Descent {
    /// The list that holds the items, or else the single value.
    items: Operand,
    position: Option<Operand>,
    /// The size of the first free dimension that the loop does not have yet.
    next_size: Option<Operand>,
    /// Whether the constant indices are in range. Where they are not, there is no instance.
    exists: Option<Operand>,
    /// Whether a computed index is out of range.
    is_invalid: Option<Operand>,
}

impl Branch {
    /// Returns the branch's dimensions, and the layout of the items inside them.
    fn shape(&self) -> (Vec<Dimension>, &Layout) {
        let mut dimensions = Vec::new();
        let mut layout = &self.layout;
        while let Layout::List { kind, items, .. } = layout {
            let sizes: Vec<_> = match kind {
                ListKind::Variable(shape) => {
                    [None].into_iter().chain(shape.iter().copied().map(Some)).collect()
                }
                ListKind::Fixed(shape) => shape.iter().copied().map(Some).collect(),
                ListKind::Text | ListKind::Optional => break,
            };
            dimensions.extend(sizes.iter().enumerate().map(|(idx, &size)| Dimension {
                size,
                stride: sizes[idx + 1..].iter().flatten().product(),
                starts_list: idx == 0,
            }));
            layout = items;
        }
        (dimensions, layout)
    }

    /// Whether ROOT treats the values as integers.
    /// A `TClonesArray`'s size is one, and a vector's is not.
    pub(super) fn holds_integers(&self) -> bool {
        if self.is_container {
            return self.is_clones_array;
        }
        matches!(self.shape().1, Layout::Numbers { dtype, .. } if !dtype.is_float())
            && self.methods.is_empty()
    }
}

impl Node {
    /// Visits the operands of the formula's loop. `Sum$` and its kin have their own loops.
    fn visit<'a>(&'a self, visitor: &mut impl FnMut(&'a Self)) {
        match self {
            Self::Branch(branch) if branch.is_container => {}
            Self::Branch(branch) => {
                branch.indices.iter().flatten().for_each(|index| index.visit(visitor));
                visitor(self);
            }
            Self::Call(name, _) if name.ends_with('$') => {}
            Self::Call(_, arguments) => {
                arguments.iter().for_each(|argument| argument.visit(visitor))
            }
            Self::Chain(first, others) => {
                first.visit(visitor);
                others.iter().for_each(|(_, other)| other.visit(visitor));
            }
            _ => visitor(self),
        }
    }

    fn branches(&self) -> Vec<&Branch> {
        let mut branches = Vec::new();
        self.visit(&mut |operand| {
            if let Self::Branch(branch) = operand {
                branches.push(branch);
            }
        });
        branches
    }

    fn has_loop(&self) -> bool {
        self.branches()
            .iter()
            .any(|branch| branch.shape().0.len() > branch.indices.iter().flatten().count())
    }

    /// Whether it names an array, or the loop itself.
    pub(super) fn varies(&self) -> bool {
        let mut names_loop = false;
        self.visit(&mut |operand| {
            names_loop |= matches!(operand, Self::Counter("Iteration$" | "Length$"))
        });
        names_loop || self.branches().iter().any(|branch| !branch.shape().0.is_empty())
    }
}

impl Translator {
    /// Builds the loop that these formulas share.
    pub(super) fn instances(&mut self, formulas: &[&Node]) -> Outcome<Instances> {
        let branches: Vec<_> = formulas.iter().flat_map(|formula| formula.branches()).collect();
        let mut instances = Instances::default();
        loop {
            let mut sizes = Vec::new();
            let mut exists = None;
            for branch in &branches {
                let descent = self.descend(branch, &instances)?;
                sizes.extend(descent.next_size.filter(|size| !sizes.contains(size)));
                exists = self.steps.join("$0 && $1", exists, descent.exists);
            }
            if sizes.is_empty() {
                return Ok(self.keep_existing(instances, exists));
            }
            instances = self.with_level(instances, sizes);
        }
    }

    /// Adds an innermost level, which runs up to the least of `sizes`.
    fn with_level(&mut self, outer: Instances, sizes: Vec<Operand>) -> Instances {
        let is_alone = sizes.len() == 1;
        let least = |first, second| self.steps.each("fmin($0, $1)", &[&first, &second]);
        let size = sizes.into_iter().reduce(least).expect("a level has a dimension");
        let Some(outermost) = outer.indices.first() else {
            let indices = vec![self.steps.list(format!("1. * Range({size})"))];
            return Instances { indices, exists: None, only_size: is_alone.then_some(size) };
        };
        let sizes = self.steps.spread(&size, outermost);
        let ranges = self.steps.list(format!("1. * skirret::detail::Ranges({sizes})"));
        let repeated = outer.indices.iter().map(|index| format!("0 * {ranges} + {index}"));
        let indices = repeated.chain([ranges.code.clone()]);
        let joined = |nested| self.steps.list(format!("skirret::detail::Joined({nested})"));
        Instances { indices: indices.map(joined).collect(), ..Instances::default() }
    }

    /// Drops the instances for which `exists` is false.
    fn keep_existing(&mut self, instances: Instances, exists: Option<Operand>) -> Instances {
        let (Some(mask), Some(outermost)) = (&exists, instances.indices.first()) else {
            return Instances { exists, ..instances };
        };
        let mask = self.steps.spread(mask, outermost);
        let kept = |index| self.steps.list(format!("{index}[{mask} != 0]"));
        Instances { indices: instances.indices.iter().map(kept).collect(), ..Instances::default() }
    }

    /// Emits the steps for a branch's value in each instance.
    pub(super) fn branch(&mut self, branch: &Branch, instances: &Instances) -> Outcome<Value> {
        let Branch { column, methods, .. } = branch;
        if !self.columns.contains(column) {
            self.columns.push(column.clone());
        }
        let (dimensions, inside) = branch.shape();
        if branch.is_container {
            let asks_size =
                matches!(&methods[..], [method] if method == "size" || method == "GetEntries");
            if !asks_size || dimensions.is_empty() || !branch.indices.is_empty() {
                return Err(format!(
                    "`@` is only for the size of a list, as in `@{column}.size()`"
                ));
            }
            return Ok(self.steps.single(format!("1. * {column}.size()")).into());
        }
        let is_text = matches!(inside, Layout::List { .. }) && methods.is_empty();
        match (inside, &methods[..]) {
            (Layout::Record { .. }, []) => {
                return Err(format!("\"{column}\" holds objects; name a member or a method"));
            }
            (Layout::Numbers { .. } | Layout::List { .. }, [method, ..])
                if !dimensions.is_empty() =>
            {
                return Err(format!(
                    "the items of \"{column}\" have no {method}(); `@{column}.size()` counts them"
                ));
            }
            _ => {}
        }
        let Descent { items, position, is_invalid, .. } = self.descend(branch, instances)?;
        let whole_size = items.is_list.then(|| self.size_of(&items));
        let is_whole =
            whole_size == instances.only_size && position.as_ref() == instances.indices.first();
        let item = match position {
            Some(position) if !is_whole => {
                self.steps.take(&items, &position, if is_text { "\"\"" } else { "0" })
            }
            _ => items,
        };
        let operand = if is_text { item } else { self.steps.each("$0", &[&item]) };
        Ok(Value { operand, is_text, is_invalid })
    }

    fn size_of(&mut self, list: &Operand) -> Operand {
        self.steps.single(format!("1. * {list}.size()"))
    }

    /// Follows the indices of a branch, as far as the levels of the loop reach.
    fn descend(&mut self, branch: &Branch, instances: &Instances) -> Outcome<Descent> {
        let Branch { column, indices, methods, .. } = branch;
        let (dimensions, _) = branch.shape();
        if indices.len() > dimensions.len() {
            return Err(format!("\"{column}\" has more indices than dimensions"));
        }
        let code = methods.iter().fold(column.clone(), |code, name| format!("{code}.{name}()"));
        let items = Operand { code, is_list: !dimensions.is_empty() };
        let mut descent =
            Descent { items, position: None, next_size: None, exists: None, is_invalid: None };
        let mut level = 0;
        for (idx, dimension) in dimensions.iter().enumerate() {
            let size = self.enter(&mut descent, dimension);
            let subscript = indices.get(idx).and_then(Option::as_ref);
            let loops = subscript.is_none_or(Node::has_loop);
            if loops && subscript.is_some() && level > 0 {
                return Err(format!("only the first free index of \"{column}\" may be an array"));
            }
            if loops && level == instances.indices.len() {
                descent.next_size = subscript.is_none().then_some(size);
                break;
            }
            let index = match subscript {
                None => instances.indices[level].clone(),
                Some(&Node::Number(index))
                    if dimension.size.is_some_and(|size| index >= size.into()) =>
                {
                    return Err(format!("\"{column}\" has no item {index}"));
                }
                Some(index) => self.checked_index(&mut descent, index, &size, instances)?,
            };
            level += usize::from(loops);
            let offset = match dimension.stride {
                1 => index,
                stride => self.steps.each(&format!("$0 * {stride}"), &[&index]),
            };
            descent.position = self.steps.join("$0 + $1", descent.position, Some(offset));
        }
        Ok(descent)
    }

    /// Steps into a dimension, and returns its size.
    fn enter(&mut self, descent: &mut Descent, dimension: &Dimension) -> Operand {
        let fixed_size = dimension.size.map(|size| Operand::number(size.into()));
        if let Some(size) = fixed_size.as_ref().filter(|_| !dimension.starts_list) {
            return size.clone();
        }
        let length = match descent.position.take() {
            None => self.size_of(&descent.items),
            Some(position) => {
                let [sizes, starts, joined] = ["Sizes", "Starts", "Joined"].map(|function| {
                    self.steps.list(format!("skirret::detail::{function}({})", descent.items))
                });
                let [sizes, starts] = [sizes, starts].map(|list| self.steps.each("$0", &[&list]));
                descent.items = joined;
                descent.position = Some(self.steps.take(&starts, &position, NOWHERE));
                self.steps.take(&sizes, &position, "0")
            }
        };
        match dimension.stride {
            1 => length,
            stride => self.steps.each(&format!("$0 / {stride}"), &[&length]),
        }
    }

    /// Returns an index's value, or [`NOWHERE`] if it is out of range, which `descent` records.
    fn checked_index(
        &mut self,
        descent: &mut Descent,
        index: &Node,
        size: &Operand,
        instances: &Instances,
    ) -> Outcome<Operand> {
        let value = self.number(index, instances)?;
        let whole = self.steps.each("trunc($0)", &[&value.operand]);
        let is_inside = self.steps.each("$0 >= 0 && $0 < $1", &[&whole, size]);
        if matches!(index, Node::Number(_)) {
            let exists = descent.exists.take();
            descent.exists = self.steps.join("$0 && $1", exists, Some(is_inside.clone()));
        } else {
            let is_outside = Some(self.steps.each("$0 == 0", &[&is_inside]));
            let is_invalid = self.steps.join("$0 || $1", value.is_invalid, is_outside);
            descent.is_invalid = self.steps.join("$0 || $1", descent.is_invalid.take(), is_invalid);
        }
        Ok(self.steps.each(&format!("If($0, $1, {NOWHERE})"), &[&is_inside, &whole]))
    }
}
