//! Samples: groups of files with common metadata, such as a cross section.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use skirret_expr::SampleQuery;

use crate::{Error, Result};

/// A sample's name and metadata, as `rdfsampleinfo_` shows them.
#[derive(Debug, Serialize, Deserialize)]
pub struct Sample {
    pub name: String,
    /// Its index among the samples.
    pub id: u32,
    pub metadata: BTreeMap<String, MetadataValue>,
}

/// One value of a sample's metadata.
#[derive(Debug, Serialize, Deserialize)]
#[serde(untagged)]
pub enum MetadataValue {
    Integer(i64),
    Real(f64),
    Text(String),
}

impl Sample {
    /// Serialises a sample as a string literal, in the format that `sample_info.hpp` reads.
    pub(crate) fn described(sample: Option<&Self>, id: &str) -> String {
        let (name, number) = sample.map_or(("", 0), |sample| (&sample.name, sample.id));
        let mut fields = vec![id.to_owned(), name.to_owned(), number.to_string()];
        for (key, datum) in sample.into_iter().flat_map(|sample| &sample.metadata) {
            let value = match datum {
                MetadataValue::Integer(number) => format!("I{number}"),
                MetadataValue::Real(number) => format!("D{number:e}"),
                MetadataValue::Text(text) => format!("S{text}"),
            };
            fields.extend([key.clone(), value]);
        }
        quoted(&fields.iter().map(|field| format!("{}:{field}", field.len())).collect::<String>())
    }

    /// Evaluates a method of `rdfsampleinfo_` to a constant expression.
    /// `id` names the file and the table.
    pub(crate) fn answer(sample: Option<&Self>, id: &str, query: &SampleQuery) -> Result<String> {
        let SampleQuery { method, key, default } = query;
        let name = sample.map_or("", |sample| &sample.name);
        let datum = sample.zip(key.as_ref()).and_then(|(sample, key)| sample.metadata.get(key));
        let problem = match (*method, key, datum, default) {
            ("Contains", Some(part), _, None) => return Ok(id.contains(part).to_string()),
            ("AsString", None, ..) => return Ok(quoted(id)),
            ("GetSampleName", None, ..) => return Ok(quoted(name)),
            ("GetSampleId", None, ..) => {
                return Ok(format!("{}u", sample.map_or(0, |sample| sample.id)));
            }
            ("GetI", _, Some(&MetadataValue::Integer(number)), _)
                if i32::try_from(number).is_ok() =>
            {
                return Ok(format!("int({number})"));
            }
            ("GetD", _, Some(MetadataValue::Integer(number)), _) => {
                return Ok(format!("{number}."));
            }
            ("GetD", _, Some(MetadataValue::Real(number)), _) => return Ok(format!("{number:e}")),
            ("GetS", _, Some(MetadataValue::Text(text)), _) => return Ok(quoted(text)),
            ("GetI", _, None, Some(default)) => return Ok(format!("int({default})")),
            ("GetD", _, None, Some(default)) => return Ok(format!("double({default})")),
            ("GetS", _, None, Some(default)) => return Ok(format!("std::string({default})")),
            ("GetI" | "GetD" | "GetS", Some(key), None, _) => {
                format!("the sample \"{name}\" has no metadata \"{key}\"")
            }
            ("GetI" | "GetD" | "GetS", Some(key), ..) => {
                format!("\"{key}\" of the sample \"{name}\" is of no type for {method}")
            }
            _ => "rdfsampleinfo_ has Contains(text), AsString(), GetSampleName(), GetSampleId(), \
                and GetI, GetD and GetS(key[, default])"
                .into(),
        };
        Err(Error::Invalid(problem))
    }
}

fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', r"\\").replace('"', "\\\""))
}
