//! Edits an object file's symbols.

use std::collections::HashSet;

use object::elf::{STB_WEAK, STV_HIDDEN, SectionHeader64, Sym64};
use object::pod::{Pod, bytes_of};
use object::read::elf::{FileHeader, SectionHeader};
use object::{NativeEndian, Object, ObjectSymbol, Result};

use crate::{File, is_export, is_shared, is_variable};

const ENDIAN: NativeEndian = NativeEndian;

/// Returns the object file with `suffix` on each shared variable, so that it is shared only with
/// libraries of the same suffix. The `plain` variables keep their names. All other symbols are
/// hidden, except the exports.
pub fn relabelled(content: &[u8], suffix: &str, plain: &HashSet<String>) -> Result<Vec<u8>> {
    let file = File::parse(content)?;
    let sections = file.elf_section_table();
    let table = file.elf_symbol_table();
    let symbols_at = sections.section(table.section())?.sh_offset(ENDIAN);
    let mut names_header: SectionHeader64<_> = *sections.section(table.string_section())?;
    let mut names = names_header.data(ENDIAN, content)?.to_vec();
    let mut edited = content.to_vec();
    for symbol in file
        .symbols()
        .filter(|symbol| !symbol.is_local() && !symbol.is_undefined() && !is_export(symbol))
    {
        let name = symbol.name()?;
        let mut entry: Sym64<_> = *symbol.elf_symbol();
        // The loader would keep a unique symbol even from a library whose initialisers have failed.
        entry.set_st_info(STB_WEAK, entry.st_type());
        if !(is_variable(&file, &symbol) && is_shared(&symbol)) {
            entry.st_other = STV_HIDDEN.into();
        } else if !plain.contains(name) {
            entry.st_name.set(ENDIAN, names.len() as u32);
            names.extend([name, suffix, "\0"].concat().bytes());
        }
        overwrite(&mut edited, symbols_at, symbol.index().0, &entry);
    }
    // The string table has grown, and so moves to the end of the file.
    names_header.sh_offset.set(ENDIAN, edited.len() as u64);
    names_header.sh_size.set(ENDIAN, names.len() as u64);
    let headers_at = file.elf_header().e_shoff(ENDIAN);
    overwrite(&mut edited, headers_at, table.string_section().0, &names_header);
    edited.extend(names);
    Ok(edited)
}

/// Replaces one entry of a table that parsing has found to lie in the file.
fn overwrite<T: Pod>(content: &mut [u8], table_at: u64, idx: usize, entry: &T) {
    let start = table_at as usize + idx * size_of::<T>();
    content[start..start + size_of::<T>()].copy_from_slice(bytes_of(entry));
}
