//! The methods and operators of `TVector2`, `TVector3`, `TLorentzVector` and GenVector's spatial
//! vectors. Each is a formula in the language itself, so a stored vector is as fast as its members.

use skirret_column::{Type, did_you_mean};

use super::compiler::Compiler;
use super::term::{Term, Typed};
use crate::Flattened;
use crate::syntax::Binary;

/// The methods. A row has classes, the names of a method with any parameter, and its formula. The
/// first row that matches is used. GenVector's classes go by their coordinate systems. The
/// parameter is `other`, another such vector, or `angle`. Any other name in a formula is a member,
/// or a method without parameters.
#[rustfmt::skip]
const METHODS: &[(&str, &str, &str)] = &[
    ("TLorentzVector", "X Px", "fP.fX"),
    ("TLorentzVector", "Y Py", "fP.fY"),
    ("TLorentzVector", "Z Pz", "fP.fZ"),
    ("TLorentzVector", "E T Energy", "fE"),
    ("TLorentzVector", "Vect", "fP"),
    ("TLorentzVector", "P Rho", "fP.Mag()"),
    ("TLorentzVector", "M2 Mag2", "E * E - fP.Mag2()"),
    ("TLorentzVector", "M Mag", "M2 < 0 ? -sqrt(fabs(M2)) : sqrt(fabs(M2))"),
    ("TLorentzVector", "Mt2", "E * E - Z * Z"),
    ("TLorentzVector", "Mt", "Mt2 < 0 ? -sqrt(fabs(Mt2)) : sqrt(fabs(Mt2))"),
    ("TLorentzVector", "Et2", "Perp2 == 0 ? 0 : E * E * Perp2 / (Perp2 + Z * Z)"),
    ("TLorentzVector", "Et", "E < 0 ? -sqrt(Et2) : sqrt(Et2)"),
    ("TLorentzVector", "Beta", "P / E"),
    ("TLorentzVector", "Gamma", "1 / sqrt(1 - Beta * Beta)"),
    ("TLorentzVector", "Plus", "E + Z"),
    ("TLorentzVector", "Minus", "E - Z"),
    ("TLorentzVector", "Rapidity", "0.5 * log(Plus / Minus)"),
    ("TLorentzVector", "BoostVector", "TVector3(X / E, Y / E, Z / E)"),
    ("TLorentzVector", "CosTheta", "fP.CosTheta()"),
    ("TLorentzVector", "Dot(other)", "E * other.E() - Z * other.Z() - Y * other.Y() - X * other.X()"),
    ("TLorentzVector", "DrRapidityPhi(other)", "sqrt(pow(Rapidity - other.Rapidity(), 2) + pow(self.DeltaPhi(other), 2))"),

    ("TVector2 TVector3", "X Px", "fX"),
    ("TVector2 TVector3", "Y Py", "fY"),
    ("TVector2", "Mod2", "X * X + Y * Y"),
    ("TVector2", "Mod", "sqrt(Mod2)"),
    ("TVector2", "Phi", "M_PI + TMath::ATan2(-Y, -X)"),
    ("TVector2", "Unit Ort", "Mod2 > 0 ? TVector2(X / Mod, Y / Mod) : TVector2(0 * X, 0 * Y)"),
    ("TVector2", "Rotate(angle)", "TVector2(X * cos(angle) - Y * sin(angle), X * sin(angle) + Y * cos(angle))"),
    ("TVector2", "*(other)", "X * other.X() + Y * other.Y()"),
    ("TVector3", "x", "fX"),
    ("TVector3", "y", "fY"),
    ("TVector3", "Z Pz z", "fZ"),
    ("TVector3", "Mag2", "X * X + Y * Y + Z * Z"),
    ("TVector3", "Mag", "sqrt(Mag2)"),
    ("TVector3", "CosTheta", "Mag == 0 ? 1 : Z / Mag"),
    ("TVector3", "Unit", "self * (Mag2 > 0 ? 1 / Mag : 1)"),
    ("TVector3", "XYvector", "TVector2(X, Y)"),
    ("TVector3", "Dot(other)", "X * other.X() + Y * other.Y() + Z * other.Z()"),
    ("TVector3", "Cross(other)",
        "TVector3(Y * other.Z() - other.Y() * Z, Z * other.X() - other.Z() * X, X * other.Y() - other.X() * Y)"),
    ("TVector3", "Angle(other)",
        "auto squares = Mag2 * other.Mag2();
        return squares > 0 ? acos(clamp(self.Dot(other) / sqrt(squares), -1., 1.)) : 0;"),
    ("TVector3 TLorentzVector", "Perp2", "X * X + Y * Y"),
    ("TVector3 TLorentzVector", "Perp Pt", "sqrt(Perp2)"),
    ("TVector3 TLorentzVector", "Phi", "X == 0 && Y == 0 ? 0 : TMath::ATan2(Y, X)"),
    ("TVector3 TLorentzVector", "Theta", "Perp == 0 && Z == 0 ? 0 : TMath::ATan2(Perp, Z)"),
    ("TVector3 TLorentzVector", "Eta PseudoRapidity",
        "CosTheta * CosTheta < 1 ? -0.5 * log((1 - CosTheta) / (1 + CosTheta)) : Z == 0 ? 0 : copysign(1e11, Z)"),
    ("TVector3 TLorentzVector", "EtaPhiVector", "TVector2(Eta, Phi)"),
    ("TVector3 TLorentzVector", "*(other)", "self.Dot(other)"),
    ("TVector3 TLorentzVector", "DeltaR DrEtaPhi(other)", "sqrt(pow(Eta - other.Eta(), 2) + pow(self.DeltaPhi(other), 2))"),
    ("TVector2 TVector3 TLorentzVector", "DeltaPhi(other)",
        "auto turn = Phi - other.Phi();
        return turn >= M_PI ? turn - 2 * M_PI : turn < -M_PI ? turn + 2 * M_PI : turn;"),

    ("Cartesian2D Cartesian3D", "X x", "fCoordinates.fX"),
    ("Cartesian2D Cartesian3D", "Y y", "fCoordinates.fY"),
    ("Cartesian3D Cylindrical3D", "Z z", "fCoordinates.fZ"),
    ("Polar2D Polar3D", "R r", "fCoordinates.fR"),
    ("Polar3D", "Theta theta", "fCoordinates.fTheta"),
    ("Cylindrical3D CylindricalEta3D", "Rho rho", "fCoordinates.fRho"),
    ("CylindricalEta3D", "Eta eta", "fCoordinates.fEta"),
    ("Polar2D Polar3D Cylindrical3D CylindricalEta3D", "Phi phi", "fCoordinates.fPhi"),
    ("Cartesian2D Cartesian3D", "Phi phi", "X == 0 && Y == 0 ? 0 : atan2(Y, X)"),
    ("Cartesian2D", "Mag2 mag2", "X * X + Y * Y"),
    ("Cartesian3D", "Perp2 perp2", "X * X + Y * Y"),
    ("Cartesian3D", "Rho rho", "sqrt(Perp2)"),
    ("Cartesian3D Cylindrical3D", "Mag2 mag2", "Perp2 + Z * Z"),
    ("Cartesian2D Cartesian3D Cylindrical3D", "R r", "sqrt(Mag2)"),
    ("Polar2D", "X x", "R * cos(Phi)"),
    ("Polar2D", "Y y", "R * sin(Phi)"),
    ("Polar3D", "Rho rho", "R * sin(Theta)"),
    ("Polar3D", "Z z", "R * cos(Theta)"),
    ("CylindricalEta3D", "Z z", "Rho > 0 ? Rho * sinh(Eta) : Eta == 0 ? 0 : Eta - copysign(22756., Eta)"),
    ("CylindricalEta3D", "R r", "Rho > 0 ? Rho * cosh(Eta) : fdim(fabs(Eta), 22756.)"),
    ("Polar2D Polar3D CylindricalEta3D", "Mag2 mag2", "R * R"),
    ("Polar3D Cylindrical3D CylindricalEta3D", "Perp2 perp2", "Rho * Rho"),
    ("Polar3D Cylindrical3D CylindricalEta3D", "X x", "Rho * cos(Phi)"),
    ("Polar3D Cylindrical3D CylindricalEta3D", "Y y", "Rho * sin(Phi)"),
    ("Cartesian3D Cylindrical3D CylindricalEta3D", "Theta theta", "Rho == 0 && Z == 0 ? 0 : atan2(Rho, Z)"),
    ("Cartesian3D Polar3D Cylindrical3D", "Eta eta",
        "Z == 0 ? 0 : Rho > 0 ? asinh(Z / Rho) : Z + copysign(22756., Z)"),
    ("Cartesian2D Polar2D", "Dot(other)", "X * other.X() + Y * other.Y()"),
    ("Cartesian3D Polar3D Cylindrical3D CylindricalEta3D", "Dot(other)", "X * other.X() + Y * other.Y() + Z * other.Z()"),
];

/// Returns the name that [`METHODS`] has for the vectors in `ty`. None for any other type.
fn class_in_table(ty: &Type) -> Option<&str> {
    let class =
        Some(ty.innermost()).filter(|ty| ty.is_vector() && ty.system().is_none())?.class()?;
    Some(class.split('<').nth(1).map_or(class, |system| system.trim_start_matches("ROOT::Math::")))
}

/// Lists the name, any parameter and the formula of each method of the classes that match.
fn methods(
    matches_class: impl Fn(&str) -> bool,
) -> impl Iterator<Item = (&'static str, Option<&'static str>, &'static str)> {
    let rows = METHODS.iter().filter(move |(classes, ..)| classes.split(' ').any(&matches_class));
    rows.flat_map(|&(_, signature, formula)| {
        let mut fields = signature.split(['(', ')']);
        let names = fields.next().unwrap_or_default();
        let parameter = fields.next();
        names.split(' ').map(move |name| (name, parameter, formula))
    })
}

pub(super) fn is_method(name: &str) -> bool {
    methods(|_| true).any(|(method, ..)| method == name)
}

impl Compiler {
    /// Compiles a method call. The first operand is the object, or a list of them.
    pub(super) fn object_method(&mut self, name: &str, operands: &[Term]) -> Typed<Term> {
        let ty = self.term_type(&operands[0]);
        let of_class = || methods(|class| Some(class) == class_in_table(&ty));
        let Some((_, parameter, formula)) = of_class().find(|(method, ..)| *method == name) else {
            let hint = did_you_mean(name, of_class().map(|(method, ..)| method));
            return Err(format!("{ty} has no method \"{name}\"{hint}"));
        };
        let arg_types: Vec<_> =
            operands[1..].iter().map(|operand| self.term_type(operand)).collect();
        let fits = match (parameter, &arg_types[..]) {
            (None, []) => true,
            (Some("other"), [other]) => other.innermost() == ty.innermost(),
            (Some(_), [number]) => number.holds_numbers(),
            _ => false,
        };
        if !fits {
            return Err(format!(
                "`.{name}({})` of {ty} does not take these arguments",
                parameter.unwrap_or_default()
            ));
        }
        Ok(self.zip(operands, &mut |this, terms| {
            let mut named = |this: &mut Self, word: &str| match word {
                "self" => Some(terms[0].clone()),
                "other" => Some(terms[1].clone()),
                "angle" => Some(this.cast(&terms[1], ty.dtype())),
                _ if word.starts_with('f') => word
                    .split('.')
                    .try_fold(terms[0].clone(), |term, name| this.member(&term, name))
                    .ok(),
                _ => this.object_method(word, &terms[..1]).ok(),
            };
            let result = this.formula_with(formula, &mut named).expect("it suits its classes");
            let faults = this.merge(terms.iter().map(|term| term.faults));
            Term { faults, ..this.cast(&result, ty.dtype()) }
        }))
    }

    /// Compiles an operator on vectors in Cartesian coordinates. None if they do not have it.
    pub(super) fn object_operator(&mut self, operator: Binary, operands: &[Term]) -> Option<Term> {
        let [left, right] = [0, 1].map(|idx| self.term_type(&operands[idx]).innermost().clone());
        let ty = if left.is_number() { &right } else { &left };
        let is_point = ty.class()?.starts_with("ROOT::Math::Position");
        let class = class_in_table(ty).filter(|class| {
            class.starts_with(['T']) || (class.starts_with("Cartesian") && !is_point)
        })?;
        let rule = match operator {
            Binary::Multiply if left == right => return self.object_method("*", operands).ok(),
            Binary::Add if left == right => "a + b",
            Binary::Subtract if left == right => "a - b",
            Binary::Multiply if left.is_number() || right.is_number() => "a * b",
            Binary::Divide if right.is_number() && class == "TVector2" => "a / b",
            Binary::Divide if right.is_number() && !class.starts_with('T') => "a * (1 / b)",
            _ => return None,
        };
        Some(self.map_shapes(operands, &mut |this, terms| {
            let [a, b] =
                [&terms[0], &terms[1]].map(|term| match this.term_type(term).is_number() {
                    true => vec![this.asm.cast(term.number(), ty.dtype()); ty.arrays().len()],
                    false => this.flattened(term.clone()),
                });
            let combine = |(a, b)| this.formula_on(rule, &[("a", a), ("b", b)]).into();
            let coordinates: Vec<_> = a.into_iter().zip(b).map(combine).collect();
            this.objects_of_numbers(ty, &coordinates).shape
        }))
    }
}
