//! Reads and edits the object files of users' C++, which have a section for each function and
//! variable.
//!
//! [`analyse`] finds the variables that each exported function can reach, and hashes all that it
//! reaches. [`relabelled`] prepares a file for linking, so that libraries share their variables and
//! nothing else.

mod digest;
mod reach;
mod relabel;

use object::read::elf::{ElfFile64, ElfSection64, ElfSymbol64};
use object::{NativeEndian, Object, ObjectSection, ObjectSymbol, SectionKind, SymbolKind};
pub use reach::{Analysis, Reach, Variable, analyse};
pub use relabel::relabelled;

/// The prefix of the symbols that Python looks up.
const EXPORT_PREFIX: &str = "skirret_export_";

type File<'a> = ElfFile64<'a, NativeEndian>;
type Symbol<'a, 'b> = ElfSymbol64<'a, 'b, NativeEndian>;

/// Whether code can write to a section. Only the loader writes to tables of addresses.
fn is_writable(section: &ElfSection64<NativeEndian>) -> bool {
    use SectionKind::{Data, Tls, UninitializedData, UninitializedTls};
    let name = section.name().unwrap_or_default();
    let is_loaders = name.starts_with(".data.rel.ro") || name.contains("DW.ref.");
    matches!(section.kind(), Data | Tls | UninitializedData | UninitializedTls) && !is_loaders
}

fn is_variable(file: &File, symbol: &Symbol) -> bool {
    let section = symbol.section_index().and_then(|idx| file.section_by_index(idx).ok());
    matches!(symbol.kind(), SymbolKind::Data | SymbolKind::Tls)
        && section.is_some_and(|section| is_writable(&section))
        && !is_export(symbol)
}

fn is_export(symbol: &Symbol) -> bool {
    symbol.name().is_ok_and(|name| name.starts_with(EXPORT_PREFIX))
}

/// Whether the loader gives all libraries that define a variable the same one.
fn is_shared(symbol: &Symbol) -> bool {
    !symbol.is_local() && symbol.elf_symbol().st_visibility() == object::elf::STV_DEFAULT
}
