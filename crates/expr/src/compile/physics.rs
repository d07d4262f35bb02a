//! Angles and masses, in the precision that ROOT computes them in.

use skirret_column::DType;

use super::compiler::Compiler;
use super::promotion::common_type;
use super::term::{Term, Typed};
use crate::program::{Arithmetic, Comparison, Constant, Reg};

/// The names of the kernels for sine, cosine and hyperbolic sine.
type Trigonometry = [&'static str; 3];
const VECTORISED: Trigonometry = ["sin", "cos", "sinh"];
const SYSTEM: Trigonometry = ["system sin", "system cos", "system sinh"];

type Vector = [Reg; 3];

impl Compiler {
    fn add(&mut self, a: Reg, b: Reg) -> Reg {
        self.arithmetic(Arithmetic::Add, a, b)
    }

    fn subtract(&mut self, a: Reg, b: Reg) -> Reg {
        self.arithmetic(Arithmetic::Subtract, a, b)
    }

    fn multiply(&mut self, a: Reg, b: Reg) -> Reg {
        self.arithmetic(Arithmetic::Multiply, a, b)
    }

    /// Sums the products of `a` and `b`, from the left.
    fn dot(&mut self, a: &[Reg], b: &[Reg]) -> Reg {
        let products: Vec<Reg> = a.iter().zip(b).map(|(&a, &b)| self.multiply(a, b)).collect();
        products[1..].iter().fold(products[0], |sum, &product| self.add(sum, product))
    }

    fn cross(&mut self, a: Vector, b: Vector) -> Vector {
        [(1, 2), (2, 0), (0, 1)].map(|(i, j)| {
            let forward = self.multiply(a[i], b[j]);
            let backward = self.multiply(a[j], b[i]);
            self.subtract(forward, backward)
        })
    }

    fn need_floats(&self, name: &str, args: &[Term]) -> Typed<DType> {
        let dtypes = args.iter().map(|arg| self.dtype_of(arg));
        match args.iter().find(|arg| !self.dtype_of(arg).is_float()) {
            Some(other) => {
                Err(format!("{name} needs floats or doubles, not {}", self.term_type(other)))
            }
            None => Ok(dtypes.fold(DType::F32, common_type)),
        }
    }

    /// Computes `to - from`, wrapped to within `half_turn` of zero. The default is pi.
    fn angle_between(&mut self, from: Reg, to: Reg, half_turn: Option<&Reg>) -> Reg {
        let difference = self.subtract(to, from);
        let dtype = self.asm.dtype(difference);
        let pi = self.asm.constant(Constant::of(std::f64::consts::PI));
        let half_turn = self.asm.cast(*half_turn.unwrap_or(&pi), dtype);
        let two = self.asm.number(2, DType::F64);
        let turn = self.multiply(two, half_turn);
        let lowest = self.negated(half_turn);

        let angle = self.math("fmod", &[difference, turn]);
        let is_low = self.compare(Comparison::Less, angle, lowest);
        let raised = self.add(angle, turn);
        let is_high = self.compare(Comparison::Less, half_turn, angle);
        let lowered = self.subtract(angle, turn);
        let angle = self.asm.select(is_high, lowered, angle);
        let angle = self.asm.select(is_low, raised, angle);
        self.asm.cast(angle, dtype)
    }

    pub(super) fn delta_phi(&mut self, args: &[Term]) -> Typed<Term> {
        self.need_floats("DeltaPhi", &args[..2])?;
        Ok(self
            .map(args, &mut |this, angles| this.angle_between(angles[0], angles[1], angles.get(2))))
    }

    pub(super) fn delta_r2(&mut self, args: &[Term]) -> Typed<Term> {
        self.need_floats("DeltaR", &args[2..4])?;
        Ok(self.map(args, &mut |this, numbers| {
            let eta = this.subtract(numbers[0], numbers[1]);
            let phi = this.angle_between(numbers[2], numbers[3], numbers.get(4));
            this.dot(&[eta, phi], &[eta, phi])
        }))
    }

    pub(super) fn delta_r(&mut self, args: &[Term]) -> Typed<Term> {
        let squared = self.delta_r2(args)?;
        Ok(self.map(&[squared], &mut |this, numbers| this.math("sqrt", numbers)))
    }

    /// Computes the Cartesian momentum of a `particle` that starts with pt, eta and phi.
    fn momentum(&mut self, particle: &[Reg], [sin, cos, sinh]: Trigonometry) -> Vector {
        [(cos, particle[2]), (sin, particle[2]), (sinh, particle[1])].map(|(function, angle)| {
            let factor = self.math(function, &[angle]);
            self.multiply(particle[0], factor)
        })
    }

    fn need_lists_of_floats(&mut self, name: &str, args: &[Term]) -> Typed<DType> {
        for arg in args {
            self.need_list_of_numbers(arg, name)?;
        }
        self.need_floats(name, args)
    }

    /// Compiles `InvariantMass`. ROOT subtracts the squares of the summed energy and momentum. In
    /// float that turns the last bit of a sine into MeV, so only the same operations and the same
    /// sine give ROOT's bins.
    pub(super) fn invariant_mass(&mut self, args: &[Term]) -> Typed<Term> {
        let dtype = self.need_lists_of_floats("InvariantMass", args)?;
        let mut totals = Vec::new();
        for component in [3, 0, 1, 2] {
            let of_each = self.map(args, &mut |this, particle| {
                let [x, y, z] = this.momentum(particle, SYSTEM);
                let squared_energy = this.dot(&[x, y, z, particle[3]], &[x, y, z, particle[3]]);
                let four_vector = [x, y, z, this.math("sqrt", &[squared_energy])];
                this.asm.cast(four_vector[component], dtype)
            });
            totals.push(self.sum(&of_each)?);
        }
        Ok(self.map(&totals, &mut |this, totals| {
            let squares: Vec<Reg> =
                totals.iter().map(|&total| this.multiply(total, total)).collect();
            let squared_mass =
                squares[1..].iter().fold(squares[0], |rest, &square| this.subtract(rest, square));
            this.math("sqrt", &[squared_mass])
        }))
    }

    pub(super) fn invariant_masses(&mut self, args: &[Term]) -> Typed<Term> {
        let dtype = self.need_lists_of_floats("InvariantMasses", args)?;
        Ok(self.map(args, &mut |this, numbers| {
            let (first, second) = numbers.split_at(4);
            let pair =
                [first, second].map(|particle| (this.momentum(particle, VECTORISED), particle[3]));
            let mass = this.mass_of_pair(pair);
            this.asm.cast(mass, dtype)
        }))
    }

    pub(super) fn invariant_masses_cartesian(&mut self, args: &[Term]) -> Typed<Term> {
        let dtype = self.need_floats("InvariantMasses_PxPyPzM", args)?;
        Ok(self.map(args, &mut |this, numbers| {
            let mass = this.mass_of_pair(
                [0, 4].map(|at| ([0, 1, 2].map(|idx| numbers[at + idx]), numbers[at + 3])),
            );
            this.asm.cast(mass, dtype)
        }))
    }

    /// Computes the mass from m² = m₁² + m₂² + 2 (E₁E₂ − p₁·p₂). For close particles the difference
    /// cancels, so there it is taken as (|p₁×p₂|² + m₁²E₂² + m₂²p₁²) / (E₁E₂ + p₁·p₂), whose terms
    /// are all positive.
    fn mass_of_pair(&mut self, momenta_and_masses: [(Vector, Reg); 2]) -> Reg {
        let [(p1, p1_squared, m1_squared, e1_squared), (p2, _, m2_squared, e2_squared)] =
            momenta_and_masses.map(|(p, mass)| {
                let p_squared = self.dot(&p, &p);
                let m_squared = self.multiply(mass, mass);
                (p, p_squared, m_squared, self.add(p_squared, m_squared))
            });
        let energies_squared = self.multiply(e1_squared, e2_squared);
        let energies = self.math("sqrt", &[energies_squared]);
        let along = self.dot(&p1, &p2);
        let [x, y, z] = self.cross(p1, p2);
        let numerator =
            self.dot(&[x, y, z, m1_squared, m2_squared], &[x, y, z, e2_squared, p1_squared]);
        let denominator = self.add(energies, along);

        let if_close = self.arithmetic(Arithmetic::Divide, numerator, denominator);
        let if_apart = self.subtract(energies, along);
        let zero = self.asm.number(0, DType::I32);
        let are_close = self.compare(Comparison::Less, zero, along);
        let product = self.asm.select(are_close, if_close, if_apart);
        let masses = self.add(m1_squared, m2_squared);
        let twice = self.add(product, product);
        let squared_mass = self.add(masses, twice);
        self.math("sqrt", &[squared_mass])
    }
}
