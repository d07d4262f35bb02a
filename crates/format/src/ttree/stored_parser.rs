//! Reads a tree's record into a [`StoredTree`].

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::Arc;

use super::basket::{Basket, Place};
use super::basket_buffer::basket_record;
use super::basket_list::BasketList;
use super::description::{Branch, BranchKind, Element, Leaf, Tree};
use super::hierarchy::{all_branches, children};
use super::stored::{
    BranchPositions, BranchSource, OriginalRecord, SourceBasket, SourcePlace, StoredTree,
};
use crate::columnar::no_counter;
use crate::record::{Label, Record, StoredRecord};
use crate::streamer::{Classes, Member, Object, ObjectId, Objects, read_objects_with_positions};
use crate::{Error, Fetch, Result};

impl StoredTree {
    /// Parses the record of a tree, whose key names `class`.
    pub(crate) fn parse(
        fetch: &dyn Fetch,
        stored: StoredRecord,
        class: &str,
        classes: &Classes,
    ) -> Result<Self> {
        let stored = stored.unpacked()?;
        let record = Arc::new(stored.to_record());
        let is_wanted = |class: &str| {
            ["TBranch", "TLeaf", "TBasket", "TList"].iter().any(|kind| class.starts_with(kind))
        };
        let objects = read_objects_with_positions(&record, class, classes, &is_wanted)?;
        let having = |member| objects.having(member);
        let idxs_of = |member| having(member).zip(0..).collect::<HashMap<_, _>>();
        let branch_idxs = idxs_of("fBasketSeek");
        let leaf_idxs = idxs_of("fLenType");
        let mut parser = Parser {
            fetch,
            objects: &objects,
            record: &record,
            branch_idxs,
            leaf_idxs,
            is_described: true,
        };

        let top = objects.top();
        let mut tree = Tree {
            title: top.text("fTitle")?.into(),
            weight: top.float("fWeight").unwrap_or(1.0),
            top_branches: parser.indices(top, "fBranches", &parser.branch_idxs)?,
            listed_leaves: parser.indices(top, "fLeaves", &parser.leaf_idxs)?,
            leaves: having("fLenType")
                .map(|id| parser.leaf(&objects[id]))
                .collect::<Result<_>>()?,
            ..Tree::default()
        };
        parser.add_clusters(&mut tree)?;
        let mut sources = Vec::new();
        let mut paths = parser.paths()?;
        for id in having("fBasketSeek") {
            let mut branch = parser.branch(&objects[id], paths.contains_key(&id))?;
            sources.push(parser.source(&objects[id], &mut branch, paths.remove(&id))?);
            tree.branches.push(branch);
        }
        let original =
            Some(OriginalRecord { record: stored, zip_bytes: top.position_of("fZipBytes")? });
        let extras = parser.extras();
        Ok(Self { tree, sources, original, is_described: parser.is_described, extras })
    }
}

/// Turns the objects in a tree's record into descriptions that refer to each other by index.
struct Parser<'a> {
    fetch: &'a dyn Fetch,
    objects: &'a Objects<'a>,
    record: &'a Arc<Record>,
    branch_idxs: HashMap<ObjectId, usize>,
    leaf_idxs: HashMap<ObjectId, usize>,
    is_described: bool,
}

impl Parser<'_> {
    /// Maps the items of the collection `name` of `owner` to their indices.
    fn indices(
        &self,
        owner: &Object,
        name: &str,
        idxs: &HashMap<ObjectId, usize>,
    ) -> Result<Vec<usize>> {
        let items = self.objects.items(owner, name)?.iter();
        let idx_of = |item: &Member| item.as_object().and_then(|id| idxs.get(&id).copied());
        let idxs = items.filter(|item| !matches!(item, Member::Null)).map(idx_of);
        idxs.collect::<Option<_>>()
            .ok_or_else(|| Error::unsupported("branches of an unknown class"))
    }

    /// Returns the path of each branch. A duplicate gets a suffix, so that merging tells the two
    /// apart.
    fn paths(&self) -> Result<HashMap<ObjectId, String>> {
        let mut paths = HashMap::new();
        let mut prefixes = HashMap::new();
        let mut taken = HashSet::new();
        for id in all_branches(self.objects)? {
            let mut path: String = prefixes.remove(&id).unwrap_or_default();
            path.push_str(&self.objects[id].text("fName")?);
            while !taken.insert(path.clone()) {
                path.push('\0');
            }
            for child in children(self.objects, &self.objects[id])? {
                prefixes.insert(child, format!("{path}/"));
            }
            paths.insert(id, path);
        }
        Ok(paths)
    }

    fn add_clusters(&self, tree: &mut Tree) -> Result<()> {
        let top = self.objects.top();
        let record = self.record.bytes();
        let num_entries = top.unsigned("fEntries")?;
        let mut add_until = |end: u64, size| {
            tree.add_clusters(end.min(num_entries).saturating_sub(tree.num_entries), size);
        };
        if let (Ok(ends), Ok(sizes)) =
            (top.numbers("fClusterRangeEnd"), top.numbers("fClusterSize"))
        {
            for idx in 0..ends.len() {
                let last = ends.unsigned(record, idx);
                add_until(
                    last.map_or(0, |last| last + 1),
                    sizes.unsigned(record, idx).unwrap_or(0),
                );
            }
        }
        add_until(num_entries, top.unsigned("fAutoFlush").unwrap_or(0));
        Ok(())
    }

    fn extras(&self) -> Vec<&'static str> {
        let holds_something = |member: &str| match self.objects.top().get(member) {
            None | Some(Member::Null) => false,
            Some(Member::Object(id)) => {
                self.objects[*id].class != "TList" || !self.objects[*id].items.is_empty()
            }
            Some(_) => true,
        };
        let extras = [
            ("fAliases", "aliases"),
            ("fTreeIndex", "index"),
            ("fFriends", "list of friends"),
            ("fUserInfo", "user info"),
            ("fBranchRef", "table of references"),
        ];
        extras
            .into_iter()
            .filter(|(member, _)| holds_something(member))
            .map(|(_, what)| what)
            .collect()
    }

    fn leaf(&mut self, leaf: &Object) -> Result<Leaf> {
        let or_zero = |name| leaf.integer(name).unwrap_or(0);
        self.is_described &= match leaf.class {
            "TLeafElement" => true,
            "TLeafObject" => leaf.get("fVirtual").is_some(),
            class => Leaf::limit_width(class).is_some() && leaf.get("fMaximum").is_some(),
        };
        Ok(Leaf {
            class: leaf.class.into(),
            version: leaf.version,
            name: leaf.text("fName")?.into(),
            title: leaf.text("fTitle")?.into(),
            len: leaf.integer("fLen")? as i32,
            width: leaf.integer("fLenType")? as i32,
            offset: leaf.integer("fOffset")? as i32,
            is_counter: leaf.integer("fIsRange")? != 0,
            is_unsigned: leaf.integer("fIsUnsigned")? != 0,
            counter: leaf
                .member("fLeafCount")?
                .as_object()
                .and_then(|id| self.leaf_idxs.get(&id).copied()),
            maximum: maximum(leaf),
            element: [or_zero("fID") as i32, or_zero("fType") as i32],
            is_virtual: or_zero("fVirtual") != 0,
        })
    }

    fn branch(&mut self, branch: &Object, is_listed: bool) -> Result<Branch> {
        if branch.text("fFileName").is_ok_and(|name| !name.is_empty()) {
            return Err(Error::unsupported("a branch whose baskets are in another file"));
        }
        let or_zero = |name| branch.integer(name).unwrap_or(0) as i32;
        let kind = match branch.class {
            "TBranch" => Some(BranchKind::Leaves),
            "TBranchElement" => self.element(branch).ok().map(BranchKind::Element),
            "TBranchObject" => Some(BranchKind::Object(branch.text("fClassName")?.into())),
            _ => None,
        };
        self.is_described &= kind.is_some() || !is_listed;
        let io_features = self
            .objects
            .child(branch, "fIOFeatures")
            .and_then(|features| features.integer("fIOBits"));
        Ok(Branch {
            name: branch.text("fName")?.into(),
            title: branch.text("fTitle")?.into(),
            // The masked bits say where the object was in memory, or that more bytes follow it.
            bits: branch.bits & 0x00ff_ffe0,
            kind: kind.unwrap_or_default(),
            compression: or_zero("fCompress") as u32,
            basket_size: or_zero("fBasketSize"),
            table_len: or_zero("fEntryOffsetLen"),
            io_features: io_features.unwrap_or(0) as u8,
            offset: or_zero("fOffset"),
            split_level: or_zero("fSplitLevel"),
            children: self.indices(branch, "fBranches", &self.branch_idxs)?,
            leaves: self.indices(branch, "fLeaves", &self.leaf_idxs)?,
            first_entry: branch.unsigned("fFirstEntry").unwrap_or(0),
            num_entries: branch.unsigned("fEntries")?,
            maximum: or_zero("fMaximum"),
            baskets: Vec::new(),
        })
    }

    fn element(&self, branch: &Object) -> Result<Element> {
        let counter = |name| self.branch_idxs.get(&branch.get(name)?.as_object()?).copied();
        Ok(Element {
            class: branch.text("fClassName")?.into(),
            parent_class: branch.text("fParentName")?.into(),
            clones_class: branch.text("fClonesName")?.into(),
            checksum: branch.integer("fCheckSum")? as u32,
            class_version: branch.integer("fClassVersion")? as i16,
            id: branch.integer("fID")? as i32,
            type_code: branch.integer("fType")? as i32,
            streamer_type: branch.integer("fStreamerType")? as i32,
            counters: ["fBranchCount", "fBranchCount2"].map(counter),
        })
    }

    /// Lists the baskets of a branch, and sets its first entry from them.
    fn source(
        &mut self,
        object: &Object,
        branch: &mut Branch,
        path: Option<String>,
    ) -> Result<BranchSource> {
        let listed = BasketList::undecoded(self.objects, object, self.record)
            .map_err(|error| error.within(format_args!("branch \"{}\"", branch.name)))?;
        branch.first_entry =
            listed.first().map_or(branch.first_entry, |(entries, _)| entries.start);
        let mut baskets = Vec::new();
        for (entries, basket) in listed {
            let place = match basket.place {
                Place::Stored { offset, stored_len } => SourcePlace::Stored { offset, stored_len },
                Place::Embedded(..) => {
                    SourcePlace::Embedded(self.standalone_record(&basket, &entries, branch)?)
                }
            };
            let num_entries = entries.end - entries.start;
            baskets.push(SourceBasket { num_entries, setting: branch.compression, place });
        }
        let positions = BranchPositions {
            basket_offsets: object.numbers("fBasketSeek")?,
            basket_lens: object.numbers("fBasketBytes")?,
            zip_bytes: object.position_of("fZipBytes")?,
            compression: object.position_of("fCompress")?,
        };
        let unpacked_bytes = object.unsigned("fTotBytes").unwrap_or(0);
        Ok(BranchSource { path, baskets, unpacked_bytes, positions })
    }

    /// Turns an embedded basket into a record of its own.
    fn standalone_record(
        &mut self,
        embedded: &Basket,
        entries: &Range<u64>,
        branch: &Branch,
    ) -> Result<StoredRecord> {
        let contents = embedded.read(self.fetch, entries, &no_counter)?;
        let tree = self.objects.top().text("fName")?;
        let starts = contents.entry_starts()?;
        let starts = starts.as_deref().map_or(&[][..], |starts| &starts[..contents.num_entries]);
        let label = Label { class: "TBasket", name: &branch.name, title: &tree };
        let data = contents.buffer[contents.data.clone()].to_vec();
        let record = basket_record(
            label,
            data,
            contents.num_entries,
            starts.iter().map(|&at| at as usize),
            &Default::default(),
        )?;
        // Objects point to each other by positions that count from the start of the key.
        self.is_described &= (branch.kind == BranchKind::Leaves
            || record.key.len() == contents.key_len)
            && (branch.table_len == 0 || !starts.is_empty());
        Ok(record)
    }
}

/// Reads a leaf's `fMaximum`, which is stored as a signed number of the leaf's width even if that
/// is unsigned.
fn maximum(leaf: &Object) -> i64 {
    let maximum = leaf.integer("fMaximum").unwrap_or(0);
    match Leaf::limit_width(leaf.class) {
        Some(width @ ..8) if leaf.integer("fIsUnsigned").is_ok_and(|flag| flag != 0) => {
            maximum.rem_euclid(1 << (8 * width))
        }
        _ => maximum,
    }
}
