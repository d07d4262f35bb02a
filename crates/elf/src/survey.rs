//! Follows an object file's relocations from each export.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use object::{Object, ObjectSection, ObjectSymbol, RelocationTarget, Result, SectionIndex};

use crate::digest::Digests;
use crate::{File, is_export, is_shared, is_variable, is_writable};

pub struct Survey {
    pub variables: Vec<Variable>,
    pub exports: BTreeMap<String, Reach>,
}

/// Data that code can write to.
pub struct Variable {
    pub symbol: String,
    /// Whether other libraries can use the same one.
    pub is_shared: bool,
    pub is_thread_local: bool,
}

/// All that an export may read, write or call, however indirectly.
pub struct Reach {
    pub variables: Vec<String>,
    /// The symbols that come from other libraries.
    pub undefined: Vec<String>,
    /// A hash of all the code and the data on the way.
    pub digest: String,
}

/// What one section is and refers to.
#[derive(Default)]
struct Links<'a> {
    sections: Vec<SectionIndex>,
    variables: Vec<&'a str>,
    undefined: Vec<&'a str>,
}

pub fn survey(content: &[u8]) -> Result<Survey> {
    let file = File::parse(content)?;
    let mut links = HashMap::<_, Links>::new();
    let mut variables = Vec::new();
    for symbol in file.symbols().filter(|symbol| is_variable(&file, symbol)) {
        let (name, is_thread_local) = (symbol.name()?, symbol.kind() == object::SymbolKind::Tls);
        variables.push(Variable {
            symbol: name.into(),
            is_shared: is_shared(&symbol),
            is_thread_local,
        });
        links.entry(symbol.section_index()).or_default().variables.push(name);
    }
    for section in file.sections() {
        let own = links.entry(Some(section.index())).or_default();
        // Data without a symbol, such as a temporary that a reference keeps alive, goes by its section.
        if is_writable(&section) && own.variables.is_empty() {
            own.variables.push(section.name()?);
        }
        for (_, relocation) in section.relocations() {
            let RelocationTarget::Symbol(idx) = relocation.target() else { continue };
            let symbol = file.symbol_by_index(idx)?;
            match symbol.section_index() {
                Some(target) => own.sections.push(target),
                None => own.undefined.push(symbol.name()?),
            }
        }
    }
    let digests = Digests::new(&file)?;
    let reach = |starts: Vec<_>| reach(&links, &starts, digests.of(&starts));
    let exports = file.symbols().filter(is_export);
    let exports =
        exports.map(|it| Ok((it.name()?.into(), reach(Vec::from_iter(it.section_index())))));
    Ok(Survey { variables, exports: exports.collect::<Result<_>>()? })
}

fn reach(
    links: &HashMap<Option<SectionIndex>, Links>,
    starts: &[SectionIndex],
    digest: String,
) -> Reach {
    let mut pending: Vec<_> = starts.iter().copied().map(Some).collect();
    let mut seen: HashSet<_> = pending.iter().copied().collect();
    let (mut variables, mut undefined) = (BTreeSet::new(), BTreeSet::new());
    while let Some(own) = pending.pop().and_then(|section| links.get(&section)) {
        variables.extend(own.variables.iter().map(|name| name.to_string()));
        undefined.extend(own.undefined.iter().map(|name| name.to_string()));
        pending.extend(own.sections.iter().copied().map(Some).filter(|&next| seen.insert(next)));
    }
    Reach {
        variables: variables.into_iter().collect(),
        undefined: undefined.into_iter().collect(),
        digest,
    }
}
