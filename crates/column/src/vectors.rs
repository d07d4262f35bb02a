//! ROOT's classes of vectors, with the members that files have for them.

use crate::{DType, Type};

fn class_of(name: &str, members: &[&str], dtype: DType) -> Type {
    let member = |&name: &&str| (name.into(), Type::Number(dtype));
    Type::record(Some(name.into()), members.iter().map(member).collect())
}

/// Returns the type of one of ROOT's vectors, by the [name](crate::Record::cpp_name) of its class.
pub fn vector_class(name: &str) -> Option<Type> {
    match name {
        "TVector2" => Some(class_of(name, &["fX", "fY"], DType::F64)),
        "TVector3" => Some(class_of(name, &["fX", "fY", "fZ"], DType::F64)),
        "TLorentzVector" => {
            let fields =
                [("fP".into(), vector_class("TVector3")?), ("fE".into(), Type::Number(DType::F64))];
            Some(Type::record(Some(name.into()), fields.into()))
        }
        _ => genvector_class(name.strip_prefix("ROOT::Math::")?),
    }
}

fn genvector_class(name: &str) -> Option<Type> {
    let (template, arguments) = name.split_once("<ROOT::Math::")?;
    let (system, rest) = arguments.split_once('<')?;
    let (precision, rest) = rest.split_once('>')?;
    let dtype = DType::from_cpp_name(precision).filter(|dtype| dtype.is_float())?;
    let (dimensions, members): (_, &[_]) = match system {
        "Cartesian2D" => (2, &["fX", "fY"]),
        "Polar2D" => (2, &["fR", "fPhi"]),
        "Cartesian3D" => (3, &["fX", "fY", "fZ"]),
        "Polar3D" => (3, &["fR", "fTheta", "fPhi"]),
        "Cylindrical3D" => (3, &["fRho", "fZ", "fPhi"]),
        "CylindricalEta3D" => (3, &["fRho", "fEta", "fPhi"]),
        "PxPyPzE4D" => (4, &["fX", "fY", "fZ", "fT"]),
        "PxPyPzM4D" => (4, &["fX", "fY", "fZ", "fM"]),
        "PtEtaPhiE4D" => (4, &["fPt", "fEta", "fPhi", "fE"]),
        "PtEtaPhiM4D" => (4, &["fPt", "fEta", "fPhi", "fM"]),
        _ => return None,
    };
    const TAG: &str = ",ROOT::Math::DefaultCoordinateSystemTag";
    let tag = match (template, dimensions, rest.trim_start_matches(TAG)) {
        ("LorentzVector", 4, ">") => "",
        ("DisplacementVector2D" | "PositionVector2D", 2, ">") => TAG,
        ("DisplacementVector3D" | "PositionVector3D", 3, ">") => TAG,
        _ => return None,
    };
    let system = format!("ROOT::Math::{system}<{}>", dtype.cpp_name());
    let class = format!("ROOT::Math::{template}<{system}{tag}>");
    Some(Type::record(
        Some(class),
        vec![("fCoordinates".into(), class_of(&system, members, dtype))],
    ))
}

impl Type {
    /// Whether the type is one of ROOT's vectors, with exactly the members that [`vector_class`]
    /// expects.
    pub fn is_vector(&self) -> bool {
        self.class().and_then(vector_class).as_ref() == Some(self)
    }
}
