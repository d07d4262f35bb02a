//! Values that could not be computed.
//!
//! Both arms of `?:` and `&&` are evaluated for the whole batch, so `v[0]` of an empty list cannot
//! fail on the spot. An array that may hold such values has an array of fault codes beside it,
//! which travels with the values. A fault is an error only once it reaches a filter or a result.

use std::fmt;

/// The bit of a fault code that says that ROOT throws here. At other faults it computes garbage.
pub(crate) const THROWS: u32 = 1 << 30;
/// The bit of a fault code that says that no guard (`?:`, `&&`, `||`) may discard it any more.
pub(crate) const STICKS: u32 = 1 << 31;

/// Why a value could not be computed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Cause {
    IndexOutOfRange,
    /// Like `IndexOutOfRange`, for `at`, `front` and `back`, where ROOT throws.
    CheckedIndexOutOfRange,
    EmptyList,
    TooFewItems,
    DifferentLengths,
    DivisionByZero,
    MissingColumn,
    MissingValue,
    WrongNumberOfVariations,
}

impl Cause {
    pub(crate) fn throws(self) -> bool {
        !self.is_out_of_bounds() && self != Self::DivisionByZero
    }

    /// Whether `ignore_bounds` turns the fault into a zero.
    pub(crate) fn is_out_of_bounds(self) -> bool {
        matches!(self, Self::IndexOutOfRange | Self::EmptyList)
    }
}

/// A place in an expression that can fault, and why.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Site {
    pub cause: Cause,
    pub subexpression: String,
    pub expression: String,
}

impl Site {
    /// Returns the site's fault code, which is never zero: that means no fault. Merging keeps the
    /// higher of two codes, so faults that throw and earlier sites get the higher ones.
    pub(crate) fn code(&self, site_idx: usize) -> u32 {
        (THROWS - 1 - site_idx as u32) | if self.cause.throws() { THROWS } else { 0 }
    }

    /// Returns the `site_idx` that a code was made from.
    pub(crate) fn idx_of(code: u32) -> usize {
        (THROWS - 1 - code % THROWS) as usize
    }
}

/// The error for a value that could not be computed, and that a filter or a result needed.
#[derive(Clone, Debug)]
pub struct Fault {
    /// The entry's position in its batch.
    pub row: usize,
    pub(crate) site: Site,
    /// The filter or result that needed the value, as the message names it.
    pub(crate) consumer: String,
}

impl Fault {
    /// Whether running with `ignore_bounds` would have given zero instead.
    pub fn is_out_of_bounds(&self) -> bool {
        self.site.cause.is_out_of_bounds()
    }

    /// Whether the file lacks the column altogether, and not just for this entry.
    pub fn is_missing_column(&self) -> bool {
        self.site.cause == Cause::MissingColumn
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Site { cause, subexpression, expression } = &self.site;
        let problem = match cause {
            Cause::IndexOutOfRange | Cause::CheckedIndexOutOfRange => "an index is out of range",
            Cause::EmptyList => "the list is empty",
            Cause::TooFewItems => "the count is out of range for the list",
            Cause::DifferentLengths => "the lists have different lengths",
            Cause::DivisionByZero => "integer division by zero",
            Cause::WrongNumberOfVariations => "there is not one value for each variation",
            Cause::MissingColumn | Cause::MissingValue => {
                let lack = match cause {
                    Cause::MissingColumn => "there is no column",
                    _ => "this entry has no value of",
                };
                let remedy = "DefaultValueFor or FilterAvailable lets a run go on";
                let consumer = &self.consumer;
                return write!(
                    formatter,
                    "{lack} \"{subexpression}\", which {consumer} needs; {remedy}"
                );
            }
        };
        write!(formatter, "{problem} in `{subexpression}`")?;
        if subexpression != expression {
            write!(formatter, " of `{expression}`")?;
        }
        write!(formatter, ", which {} needs", self.consumer)?;
        if cause.is_out_of_bounds() {
            write!(formatter, "; guard it with a filter, or pass ignore_bounds=True to get 0")?;
        }
        Ok(())
    }
}
