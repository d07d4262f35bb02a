//! Follows an object file's relocations from each export.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use object::{Object, ObjectSection, ObjectSymbol, RelocationTarget, Result, SectionIndex};

use crate::digest::Digests;
use crate::{File, is_export, is_shared, is_variable, is_writable};

/// An object file's variables, and what each of its exports can reach.
pub struct Analysis {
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
    /// A hash of all the code and data that it can reach.
    pub digest: String,
}

/// The variables that one section holds, and the sections and outside symbols that it refers to.
#[derive(Default)]
struct References<'a> {
    sections: Vec<SectionIndex>,
    variables: Vec<&'a str>,
    undefined: Vec<&'a str>,
}

/// Parses an object file, and follows the relocations from each export.
pub fn analyse(content: &[u8]) -> Result<Analysis> {
    let file = File::parse(content)?;
    let mut by_section = HashMap::<_, References>::new();
    let mut variables = Vec::new();
    for symbol in file.symbols().filter(|symbol| is_variable(&file, symbol)) {
        let name = symbol.name()?;
        let is_thread_local = symbol.kind() == object::SymbolKind::Tls;
        variables.push(Variable {
            symbol: name.into(),
            is_shared: is_shared(&symbol),
            is_thread_local,
        });
        by_section.entry(symbol.section_index()).or_default().variables.push(name);
    }
    for section in file.sections() {
        let references = by_section.entry(Some(section.index())).or_default();
        // Data without a symbol, such as a temporary bound to a reference, has its section's name.
        if is_writable(&section) && references.variables.is_empty() {
            references.variables.push(section.name()?);
        }
        for (_, relocation) in section.relocations() {
            let RelocationTarget::Symbol(idx) = relocation.target() else { continue };
            let symbol = file.symbol_by_index(idx)?;
            match symbol.section_index() {
                Some(target) => references.sections.push(target),
                None => references.undefined.push(symbol.name()?),
            }
        }
    }
    let digests = Digests::new(&file)?;
    let reach = |starts: Vec<_>| reach(&by_section, &starts, digests.of(&starts));
    let exports = file.symbols().filter(is_export);
    let exports = exports
        .map(|symbol| Ok((symbol.name()?.into(), reach(Vec::from_iter(symbol.section_index())))));
    Ok(Analysis { variables, exports: exports.collect::<Result<_>>()? })
}

fn reach(
    by_section: &HashMap<Option<SectionIndex>, References>,
    starts: &[SectionIndex],
    digest: String,
) -> Reach {
    let mut pending: Vec<_> = starts.iter().copied().map(Some).collect();
    let mut seen: HashSet<_> = pending.iter().copied().collect();
    let mut variables = BTreeSet::new();
    let mut undefined = BTreeSet::new();
    while let Some(references) = pending.pop().and_then(|section| by_section.get(&section)) {
        variables.extend(references.variables.iter().map(|name| name.to_string()));
        undefined.extend(references.undefined.iter().map(|name| name.to_string()));
        pending.extend(
            references.sections.iter().copied().map(Some).filter(|&next| seen.insert(next)),
        );
    }
    Reach {
        variables: variables.into_iter().collect(),
        undefined: undefined.into_iter().collect(),
        digest,
    }
}
