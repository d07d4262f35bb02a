//! GenVector's four-vectors. Each is four arrays of floats or doubles, so they vectorise like the rest.

use skirret_column::{DType, did_you_mean};

use super::compiler::Compiler;
use super::signatures::check_arity;
use super::term::{Shape, Term, Typed, Vector};
use crate::Flattened;
use crate::program::{Arithmetic, Reg};
use crate::syntax::Binary;
use crate::types::CoordinateSystem::{self, *};

const ALL: &[CoordinateSystem] = &[PxPyPzE, PxPyPzM, PtEtaPhiE, PtEtaPhiM];
const POLAR: &[CoordinateSystem] = &[PtEtaPhiE, PtEtaPhiM];
const WITH_MASS: &[CoordinateSystem] = &[PxPyPzM, PtEtaPhiM];

/// The formulas of the quantities that are not coordinates. The first row for a system is used.
/// Along the beam, GenVector keeps `Pz` in `Eta`, beyond 22756.
const MEMBERS: &[(&str, &[CoordinateSystem], &str)] = &[
    ("Px", POLAR, "Pt * cos(Phi)"),
    ("Py", POLAR, "Pt * sin(Phi)"),
    ("Pz", POLAR, "Pt > 0 ? Pt * sinh(Eta) : Eta == 0 ? 0 : Eta - copysign(22756., Eta)"),
    ("P", POLAR, "Pt > 0 ? Pt * cosh(Eta) : fdim(fabs(Eta), 22756.)"),
    ("P", ALL, "sqrt(P2)"),
    ("P2", POLAR, "P * P"),
    ("P2", ALL, "Px * Px + Py * Py + Pz * Pz"),
    ("Pt", ALL, "sqrt(Perp2)"),
    ("Perp2", POLAR, "Pt * Pt"),
    ("Perp2", ALL, "Px * Px + Py * Py"),
    (
        "Eta",
        ALL,
        "auto slope = fabs(Pz) / Pt;
        return Pz == 0 ? 0 : copysign(Pt > 0 ? log(slope + sqrt(slope * slope + 1)) : fabs(Pz) + 22756, Pz);",
    ),
    ("Phi", ALL, "Px == 0 && Py == 0 ? 0 : atan2(Py, Px)"),
    ("Theta", POLAR, "Pt > 0 ? 2 * atan(exp(-Eta)) : Eta >= 0 ? 0 : M_PI"),
    ("Theta", ALL, "Pt == 0 && Pz == 0 ? 0 : atan2(Pt, Pz)"),
    ("E", ALL, "P2 + M2 > 0 ? sqrt(P2 + M2) : 0"),
    ("M", ALL, "M2 < 0 ? -sqrt(fabs(M2)) : sqrt(fabs(M2))"),
    ("M2", WITH_MASS, "M * fabs(M)"),
    ("M2", POLAR, "E * E - P2"),
    ("M2", ALL, "E * E - Px * Px - Py * Py - Pz * Pz"),
    ("Mt", ALL, "Mt2 < 0 ? -sqrt(fabs(Mt2)) : sqrt(fabs(Mt2))"),
    ("Mt2", WITH_MASS, "M2 + Perp2"),
    ("Mt2", ALL, "E * E - Pz * Pz"),
    ("Et", POLAR, "E / cosh(Eta)"),
    ("Et", ALL, "Pt == 0 ? 0 : E * Pt / P"),
    ("Et2", ALL, "Et * Et"),
    ("Rapidity", ALL, "0.5 * log((E + Pz) / (E - Pz))"),
    ("Beta", ALL, "E == 0 && P2 == 0 ? 0 : P / E"),
    ("Gamma", ALL, "E == 0 && P2 == 0 ? 1 : 1 / sqrt(1 - P2 / (E * E))"),
];

/// The aliases of the methods.
const ALIASES: [(&str, &str); 10] = [
    ("Px", "X x px"),
    ("Py", "Y y py"),
    ("Pz", "Z z pz"),
    ("E", "T t e energy"),
    ("M", "mass mag"),
    ("M2", "mass2 mag2"),
    ("Pt", "pt Rho rho"),
    ("P", "R r"),
    ("Eta", "eta"),
    ("Phi", "phi"),
];

/// The functions of two vectors. In a formula, `_1` or `_2` says which vector a quantity belongs
/// to.
const OF_PAIRS: &[(&str, &str)] = &[
    (
        "DeltaPhi",
        "auto turn = Phi_2 - Phi_1;
        return turn > M_PI ? turn - 2 * M_PI : turn <= -M_PI ? turn + 2 * M_PI : turn;",
    ),
    ("DeltaR2", "pow(DeltaPhi, 2) + pow(Eta_2 - Eta_1, 2)"),
    ("DeltaR", "sqrt(DeltaR2)"),
    ("DeltaRapidityPhi", "sqrt(pow(DeltaPhi, 2) + pow(Rapidity_2 - Rapidity_1, 2))"),
    ("CosTheta", "P2_1 * P2_2 > 0 ? clamp(Along / sqrt(P2_1 * P2_2), -1., 1.) : 0"),
    ("Angle", "acos(CosTheta)"),
    (
        "InvariantMass2",
        "pow(E_1 + E_2, 2) - pow(Px_1 + Px_2, 2) - pow(Py_1 + Py_2, 2) - pow(Pz_1 + Pz_2, 2)",
    ),
    ("InvariantMass", "copysign(sqrt(fabs(InvariantMass2)), InvariantMass2)"),
    ("Dot", "E_1 * E_2 - Px_1 * Px_2 - Py_1 * Py_2 - Pz_1 * Pz_2"),
    ("Along", "Px_1 * Px_2 + Py_1 * Py_2 + Pz_1 * Pz_2"),
];

fn canonical_name(name: &str) -> &str {
    let has_alias = |(_, others): &&(_, &str)| others.split(' ').any(|other| other == name);
    ALIASES.iter().find(has_alias).map_or(name, |(usual, _)| usual)
}

pub(super) fn is_method(name: &str) -> bool {
    name == "Dot" || MEMBERS.iter().any(|(listed, ..)| *listed == canonical_name(name))
}

pub(super) fn is_of_pair(name: &str) -> bool {
    OF_PAIRS.iter().any(|(listed, _)| *listed == name)
}

impl Compiler {
    /// Makes four-vectors from four numbers, or from four lists of them.
    pub(super) fn vectors(
        &mut self,
        system: CoordinateSystem,
        dtype: DType,
        args: &[Term],
    ) -> Term {
        self.map_shapes(args, &mut |this, numbers| {
            let numbers: Vec<_> = numbers.iter().map(|term| this.asm.cast(term.number(), dtype)).collect();
            let arrays = this.arrays(&numbers);
            let mut vector = Vector { system, coordinates: std::array::from_fn(|idx| arrays[idx]) };
            if POLAR.contains(&system) {
                let wrapped = "phi > -M_PI && phi <= M_PI ? phi : phi - floor(phi / (2 * M_PI) + .5) * 2 * M_PI";
                let phi = this.formula_on(wrapped, &[("phi", arrays[2])]);
                vector.coordinates[2] = this.asm.cast(phi, dtype);
            }
            if WITH_MASS.contains(&system) {
                // A negative mass stands for a spacelike vector, whose energy is still real.
                let args = [("m", arrays[3]), ("p", this.component(vector, "P"))];
                vector.coordinates[3] = this.formula_on("m < -p ? -p : m", &args);
            }
            Shape::Vector(vector)
        })
    }

    fn member_of(&mut self, vector: Vector, name: &str) -> Option<Reg> {
        if let Some(idx) =
            vector.system.coordinate_names().iter().position(|&coordinate| coordinate == name)
        {
            return Some(vector.coordinates[idx]);
        }
        let suits = |(listed, systems, _): &&(_, &[CoordinateSystem], _)| {
            *listed == name && systems.contains(&vector.system)
        };
        let (.., formula) = MEMBERS.iter().find(suits)?;
        let member = self
            .formula_with(formula, &mut |this, name| Some(this.member_of(vector, name)?.into()));
        Some(self.asm.cast(member.expect("it suits any vector").number(), self.precision(vector)))
    }

    fn component(&mut self, vector: Vector, name: &str) -> Reg {
        self.member_of(vector, name).expect("vectors have it")
    }

    fn in_system(&mut self, vector: Vector, system: CoordinateSystem, dtype: DType) -> Vector {
        let coordinates = system.coordinate_names().map(|name| self.component(vector, name));
        Vector {
            system,
            coordinates: coordinates.map(|coordinate| self.asm.cast(coordinate, dtype)),
        }
    }

    pub(super) fn convert_vectors(
        &mut self,
        term: &Term,
        system: CoordinateSystem,
        dtype: DType,
    ) -> Term {
        self.map_shapes(std::slice::from_ref(term), &mut |this, terms| {
            Shape::Vector(this.in_system(terms[0].vector().expect("it was checked"), system, dtype))
        })
    }

    pub(super) fn vector_method(&mut self, name: &str, operands: &[Term]) -> Typed<Term> {
        if name == "Dot" {
            return self.of_pair(name, operands);
        }
        let usual = canonical_name(name);
        if !is_method(name) {
            let hint = did_you_mean(name, MEMBERS.iter().map(|(listed, ..)| *listed));
            return Err(format!("{} has no method \"{name}\"{hint}", self.term_type(&operands[0])));
        }
        check_arity(&format!("`.{name}()`"), 0..=0, &operands[1..])?;
        Ok(self.map_shapes(operands, &mut |this, terms| {
            Shape::Number(this.component(terms[0].vector().expect("it was checked"), usual))
        }))
    }

    /// Compiles a function of `VectorUtil`.
    pub(super) fn of_pair(&mut self, name: &str, args: &[Term]) -> Typed<Term> {
        if !is_of_pair(name) {
            let hint = did_you_mean(name, OF_PAIRS.iter().map(|(listed, _)| *listed));
            return Err(format!("unknown function \"VectorUtil::{name}\"{hint}"));
        }
        if args.len() != 2 || !args.iter().all(|arg| self.term_type(arg).system().is_some()) {
            return Err(format!("{name} needs two four-vectors"));
        }
        Ok(self.map_shapes(args, &mut |this, terms| {
            let pair = [0, 1].map(|idx| terms[idx].vector().expect("it was checked"));
            let quantity = this.quantity_of(pair, name).expect("it was found");
            Shape::Number(this.asm.cast(quantity, this.precision(pair[0])))
        }))
    }

    fn quantity_of(&mut self, pair: [Vector; 2], name: &str) -> Option<Reg> {
        if let Some((member, which @ ("1" | "2"))) = name.split_once('_') {
            return self.member_of(pair[usize::from(which == "2")], member);
        }
        let (_, formula) = OF_PAIRS.iter().find(|(listed, _)| *listed == name)?;
        let quantity = self
            .formula_with(formula, &mut |this, name| Some(this.quantity_of(pair, name)?.into()));
        Some(quantity.expect("it suits any vectors").number())
    }

    /// Compiles an operator on four-vectors. None if they do not have it.
    pub(super) fn vector_operator(&mut self, operator: Binary, operands: &[Term]) -> Option<Term> {
        let is_vector = |idx: usize| {
            let ty = self.term_type(&operands[idx]);
            (ty.holds_numbers() || ty.system().is_some()).then_some(!ty.holds_numbers())
        };
        let op = match (operator, is_vector(0)?, is_vector(1)?) {
            (Binary::Add, true, true) => Arithmetic::Add,
            (Binary::Subtract, true, true) => Arithmetic::Subtract,
            (Binary::Multiply, true, false) | (Binary::Multiply, false, true) => {
                Arithmetic::Multiply
            }
            (Binary::Divide, true, false) => Arithmetic::Divide,
            _ => return None,
        };
        Some(self.map_shapes(operands, &mut |this, terms| {
            Shape::Vector(match (terms[0].vector(), terms[1].vector()) {
                (Some(left), Some(right)) => {
                    let dtype = this.precision(left);
                    let [a, b] = [left, right].map(|side| {
                        this.in_system(side, PxPyPzE, this.precision(side)).coordinates
                    });
                    let sum = Vector {
                        system: PxPyPzE,
                        coordinates: std::array::from_fn(|idx| this.arithmetic(op, a[idx], b[idx])),
                    };
                    let rounded = this.in_system(sum, PxPyPzE, dtype);
                    this.in_system(rounded, left.system, dtype)
                }
                (Some(vector), None) => this.scaled(vector, op, terms[1].number()),
                (None, vector) => {
                    this.scaled(vector.expect("one is a vector"), op, terms[0].number())
                }
            })
        }))
    }

    /// Multiplies or divides a vector by a number. A negative one reverses it, but a system that
    /// stores the mass keeps a positive energy.
    fn scaled(
        &mut self,
        Vector { system, coordinates }: Vector,
        op: Arithmetic,
        number: Reg,
    ) -> Vector {
        let dtype = self.asm.dtype(coordinates[0]);
        let one = self.asm.number(1, dtype);
        let number = self.asm.cast(number, dtype);
        let factor = self.asm.arithmetic(op, one, number);
        let rule = |name| match name {
            "Pt" | "M" => "value * fabs(factor)",
            "Eta" => "factor < 0 ? -value : value",
            "Phi" => "factor < 0 ? value > 0 ? value - M_PI : value + M_PI : value",
            _ => "value * factor",
        };
        let names = system.coordinate_names();
        let scale = |idx: usize| {
            let scaled = self
                .formula_on(rule(names[idx]), &[("value", coordinates[idx]), ("factor", factor)]);
            self.asm.cast(scaled, dtype)
        };
        Vector { system, coordinates: std::array::from_fn(scale) }
    }
}
