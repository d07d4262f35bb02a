//! Number, character and string literals, with the types that C++ gives them.

use skirret_column::DType;

use crate::program::Constant;

/// Measures the number at the start of `text`. As in C++, it includes any letters that follow.
pub(super) fn number_len(text: &str) -> usize {
    let is_hexadecimal = text.starts_with("0x") || text.starts_with("0X");
    let exponent = if is_hexadecimal { b'p' } else { b'e' };
    let bytes = text.as_bytes();
    let belongs = |idx: usize| match bytes[idx] {
        b'+' | b'-' => bytes[idx - 1].to_ascii_lowercase() == exponent,
        byte => byte.is_ascii_alphanumeric() || b"._'".contains(&byte),
    };
    (1..bytes.len()).find(|&idx| !belongs(idx)).unwrap_or(bytes.len())
}

pub(super) fn number(text: &str) -> Result<Constant, String> {
    let plain = text.replace('\'', "").to_ascii_lowercase();
    let parsed = match plain.as_bytes() {
        [b'0', b'x', ..] => integer(&plain[2..], 16),
        [b'0', b'b', ..] => integer(&plain[2..], 2),
        _ if plain.contains(['.', 'e']) => float(&plain),
        [b'0', ..] => integer(&plain, 8),
        _ => integer(&plain, 10),
    };
    parsed.ok_or_else(|| format!("{text} is not a valid number"))
}

fn float(text: &str) -> Option<Constant> {
    match text.strip_suffix('f') {
        Some(digits) => digits.parse::<f32>().ok().map(Constant::of),
        None => text.parse::<f64>().ok().map(Constant::of),
    }
}

/// Parses an integer, in the first type that its suffix allows and its value fits.
fn integer(text: &str, radix: u32) -> Option<Constant> {
    let digits = text.trim_end_matches(['u', 'l']);
    let (is_unsigned, is_long) = match &text[digits.len()..] {
        "" => (false, false),
        "u" => (true, false),
        "l" | "ll" => (false, true),
        "ul" | "lu" | "ull" | "llu" => (true, true),
        _ => return None,
    };
    let value = u64::from_str_radix(digits, radix).ok()?;
    let candidates = [
        (DType::I32, !is_unsigned && !is_long && i32::try_from(value).is_ok()),
        (DType::U32, (is_unsigned || radix != 10) && !is_long && u32::try_from(value).is_ok()),
        (DType::I64, !is_unsigned && i64::try_from(value).is_ok()),
    ];
    let dtype = candidates.iter().find(|(_, fits)| *fits).map_or(DType::U64, |(dtype, _)| *dtype);
    Some(Constant::of(value).cast(dtype))
}

/// Parses the character literal at the start of `text`, if any. Returns its length and its value.
pub(super) fn character(text: &str) -> Option<(usize, Constant)> {
    let (len, byte) = match *text.as_bytes() {
        [b'\'', b'\\', digit @ b'0'..=b'7', b'\'', ..] => (4, digit - b'0'),
        [b'\'', b'\\', letter, b'\'', ..] => (4, escaped(letter)?),
        [b'\'', byte, b'\'', ..] if byte != b'\\' => (3, byte),
        _ => return None,
    };
    Some((len, Constant::of(byte as i8)))
}

fn escaped(letter: u8) -> Option<u8> {
    Some(match letter {
        b'n' => b'\n',
        b'r' => b'\r',
        b't' => b'\t',
        b'\\' | b'\'' | b'"' => letter,
        _ => return None,
    })
}

/// Measures the string literal at the start of `text`, with its quotes. None if there is no valid
/// one.
pub(super) fn string_len(text: &str) -> Option<usize> {
    let mut bytes = text.strip_prefix('"')?.bytes();
    loop {
        match bytes.next()? {
            b'"' => return Some(text.len() - bytes.len()),
            b'\\' => _ = escaped(bytes.next()?)?,
            _ => {}
        }
    }
}

/// Resolves the escapes in a string literal that has lost its quotes.
pub(super) fn unescaped(inside: &str) -> Vec<u8> {
    let mut bytes = inside.bytes();
    let next = || {
        bytes
            .next()
            .and_then(|byte| if byte == b'\\' { escaped(bytes.next()?) } else { Some(byte) })
    };
    std::iter::from_fn(next).collect()
}
