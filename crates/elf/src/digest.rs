//! Hashes all the code and data that some sections can reach.
//!
//! The order of sections and the names of functions are left out, so that other code in the file
//! changes nothing.

use std::collections::HashMap;

use object::elf::{SHF_MERGE, SHF_STRINGS};
use object::read::elf::{ElfSection64, SectionHeader};
use object::{
    NativeEndian, Object, ObjectSection, ObjectSymbol, RelocationTarget, Result, SectionIndex,
    SymbolKind,
};
use twox_hash::XxHash3_128;

use crate::{File, Symbol, is_writable};

const EXCEPTION_TABLE: &str = ".gcc_except_table";

/// Hashes any sections of one file, with all that they reach.
pub(crate) struct Digests<'a, 'b> {
    file: &'b File<'a>,
    contents: HashMap<SectionIndex, Content>,
    /// The tables of exception handlers that could not be matched with a function.
    common_handlers: Vec<SectionIndex>,
}

/// The hash of one section, and the sections that it refers to.
#[derive(Default)]
struct Content {
    /// Covers its bytes and its relocations, but not the sections that those lead to.
    hash: u128,
    targets: Vec<SectionIndex>,
}

impl<'a, 'b> Digests<'a, 'b> {
    pub(crate) fn new(file: &'b File<'a>) -> Result<Self> {
        let mut digests = Self { file, contents: HashMap::new(), common_handlers: Vec::new() };
        let mut code_by_function = HashMap::<_, Vec<_>>::new();
        for section in file.sections() {
            let content = digests.content_of(&section)?;
            digests.contents.insert(section.index(), content);
            // Such as `.text.NAME` and `.text.unlikely.NAME`.
            let name = section.name()?.strip_prefix(".text").unwrap_or_default();
            for (dot, _) in name.match_indices('.') {
                code_by_function.entry(&name[dot..]).or_default().push(section.index());
            }
        }
        // A function does not refer to its handlers, which say what it catches.
        for section in file.sections() {
            let Some(function) = section.name()?.strip_prefix(EXCEPTION_TABLE) else { continue };
            match code_by_function.get(function) {
                Some(code) => code.iter().for_each(|idx| {
                    digests.contents.entry(*idx).or_default().targets.push(section.index());
                }),
                None => digests.common_handlers.push(section.index()),
            }
        }
        Ok(digests)
    }

    fn content_of(&self, section: &ElfSection64<NativeEndian>) -> Result<Content> {
        let mut bytes = Vec::from(section.size().to_le_bytes());
        bytes.extend(section.data()?);
        // Hash the name too: variables that are initialised at run time differ in nothing else.
        if is_writable(section) {
            bytes.extend(section.name_bytes()?.iter().chain(&[0]));
        }
        let mut targets = Vec::new();
        for (offset, relocation) in section.relocations() {
            bytes.extend(
                format!("{offset} {} {:?}", relocation.addend(), relocation.flags()).bytes(),
            );
            let RelocationTarget::Symbol(idx) = relocation.target() else { continue };
            let symbol = self.file.symbol_by_index(idx)?;
            let target = match (symbol.section_index(), self.pooled_constant(&symbol)) {
                (None, _) => symbol.name_bytes()?,
                (_, Some(constant)) => constant,
                (Some(target), None) => {
                    targets.push(target);
                    &symbol.address().to_le_bytes()
                }
            };
            bytes.extend(target.len().to_le_bytes());
            bytes.extend(target);
        }
        Ok(Content { hash: XxHash3_128::oneshot(&bytes), targets })
    }

    /// The number or the string that a symbol names, in a section that all functions share.
    fn pooled_constant(&self, symbol: &Symbol) -> Option<&'a [u8]> {
        let section = self.file.section_by_index(symbol.section_index()?).ok()?;
        let header = section.elf_section_header();
        let flags = header.sh_flags(NativeEndian);
        let rest = section.data().ok()?.get(symbol.address() as usize..)?;
        if symbol.kind() == SymbolKind::Section || !flags.contains(SHF_MERGE) {
            return None;
        }
        match (flags.contains(SHF_STRINGS), header.sh_entsize(NativeEndian) as usize) {
            (true, 1) => rest.split_inclusive(|&byte| byte == 0).next(),
            (true, _) => None,
            // A short constant may be the end of a longer one.
            (false, len) => rest.get(..len - (symbol.address() as usize).checked_rem(len)?),
        }
    }

    /// Hashes all that `starts` reach. Sections are numbered in the order in which they are
    /// reached, and each is hashed with the numbers of its targets.
    pub(crate) fn of(&self, starts: &[SectionIndex]) -> String {
        let mut reached = [starts, &self.common_handlers].concat();
        let mut numbers: HashMap<_, _> = reached.iter().copied().zip(0usize..).collect();
        let mut bytes = Vec::new();
        let mut num_hashed = 0;
        while let Some(section) = reached.get(num_hashed) {
            num_hashed += 1;
            let Some(Content { hash, targets }) = self.contents.get(section) else { continue };
            bytes.extend(hash.to_le_bytes());
            bytes.extend(targets.len().to_le_bytes());
            for &target in targets {
                let number = numbers.entry(target).or_insert_with(|| {
                    reached.push(target);
                    reached.len() - 1
                });
                bytes.extend(number.to_le_bytes());
            }
        }
        format!("{:032x}", XxHash3_128::oneshot(&bytes))
    }
}
