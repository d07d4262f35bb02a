//! The types of numbers that a histogram's contents are rounded to.

use serde::{Deserialize, Serialize};

/// The type of a histogram's contents, which the last letter of a class such as `TH1F` names. Sums
/// of squares and statistics are always doubles.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Precision {
    Char,
    Short,
    Int,
    Long,
    Float,
    #[default]
    Double,
}

impl Precision {
    /// Parses the last letter of a class name: one of `CSILFD`.
    pub fn of_letter(letter: char) -> Option<Self> {
        let all = [Self::Char, Self::Short, Self::Int, Self::Long, Self::Float, Self::Double];
        "CSILFD".find(letter).map(|idx| all[idx])
    }

    /// Rounds a number as storing it would. Integers are truncated, and saturate.
    #[inline]
    pub fn round(self, number: f64) -> f64 {
        let within = |most: f64| (number as i64 as f64).clamp(-most, most);
        match self {
            Self::Double => number,
            Self::Float => f64::from(number as f32),
            Self::Char => within(i8::MAX.into()),
            Self::Short => within(i16::MAX.into()),
            Self::Int => within(i32::MAX.into()),
            Self::Long => within(i64::MAX as f64),
        }
    }

    /// Adds `term` to a stored content. As in ROOT, the term is rounded before it is added.
    #[inline]
    pub fn add(self, content: f64, term: f64) -> f64 {
        match self {
            Self::Double => content + term,
            Self::Float => self.round(content + self.round(term)),
            _ => self.round(content + Self::Long.round(term)),
        }
    }
}
