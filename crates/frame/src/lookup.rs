//! Steps that look values up in a table of numbers, which the plan holds as data.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::{Deserialize, Serialize};
use skirret_column::{Buffer, DType, Values};
use skirret_expr::{Compiler, Scope, Value};

use crate::{Error, Result};

/// A look-up and its tables. Each table is little-endian 64-bit numbers, in Base64.
#[derive(Clone, Debug, PartialEq, Hash, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Lookup {
    /// See [`Compiler::bin_content`]. There is a table of doubles for each column's edges.
    Bins { edges: Vec<String>, contents: String },
    /// See [`Compiler::is_in_mask`].
    Luminosity { bounds: String },
}

impl Lookup {
    pub(crate) fn compile(
        &self,
        compiler: &mut Compiler,
        columns: &[&Value],
        scope: Scope,
    ) -> Result<Value> {
        let value = match self {
            Self::Bins { edges, contents } if edges.len() == columns.len() && !edges.is_empty() => {
                let edges: Vec<_> = edges
                    .iter()
                    .map(|encoded| table(encoded, DType::F64))
                    .collect::<Result<_>>()?;
                let axes: Vec<_> = edges.iter().zip(columns.iter().copied()).collect();
                compiler.bin_content(&axes, &table(contents, DType::F64)?, scope)
            }
            Self::Luminosity { bounds } if columns.len() == 2 => {
                compiler.is_in_mask(&table(bounds, DType::U64)?, columns, scope)
            }
            _ => Err("a look-up has the wrong number of columns".into()),
        };
        value.map_err(Error::Invalid)
    }
}

fn table(encoded: &str, dtype: DType) -> Result<Values> {
    let bytes = BASE64_STANDARD.decode(encoded).ok();
    let bytes =
        bytes.filter(|bytes| !bytes.is_empty() && bytes.len().is_multiple_of(dtype.width()));
    let bytes = bytes.ok_or_else(|| Error::Invalid("a look-up has a bad table".into()))?;
    Ok(Values::new(dtype, Buffer::from(&bytes[..])))
}
