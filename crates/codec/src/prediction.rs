//! The caller's prediction of the end of a record, which spares decoding it.

/// A callback that writes the bytes expected after the needed ones, and says whether it could.
pub type Predict<'a> = &'a dyn Fn(&mut [u8]) -> bool;
