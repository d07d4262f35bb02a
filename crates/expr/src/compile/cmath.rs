//! The overloads of `<cmath>`, and those that ROOT adds for lists.

use skirret_column::DType;

use super::compiler::Compiler;
use super::promotion::promoted;
use super::term::{Term, Typed};
use crate::kernels::MathFunction;
use crate::program::{Arithmetic, Comparison, Constant, Elementwise, Reg};

impl Compiler {
    /// Emits the kernel `name`: in float if all the arguments are floats, and otherwise in double.
    pub(super) fn math(&mut self, name: &str, args: &[Reg]) -> Reg {
        let all_floats = args.iter().all(|&arg| self.asm.dtype(arg) == DType::F32);
        let dtype = if all_floats { DType::F32 } else { DType::F64 };
        let args: Vec<Reg> = args.iter().map(|&arg| self.asm.cast(arg, dtype)).collect();
        // A square is common, and one multiplication gives it correctly rounded.
        if name == "pow" && self.asm.as_constant(args[1]).is_some_and(|power| power.to_f64() == 2.0)
        {
            return self.asm.arithmetic(Arithmetic::Multiply, args[0], args[0]);
        }
        let function = MathFunction::named(name).expect("callers name only functions that exist");
        self.asm.elementwise(Elementwise::Math(function), &args, dtype)
    }

    pub(super) fn integer_abs(&mut self, number: Reg) -> Reg {
        let number = self.asm.cast(number, promoted(self.asm.dtype(number)));
        let is_negative = self.is_negative(number);
        let negated = self.negated(number);
        self.asm.select(is_negative, negated, number)
    }

    pub(super) fn abs(&mut self, args: &[Term]) -> Typed<Term> {
        let dtype = self.dtype_of(&args[0]);
        if promoted(dtype).is_unsigned() {
            let name = dtype.cpp_name();
            return Err(format!(
                "abs of {name} is ambiguous: it is never negative, so cast it first"
            ));
        }
        // ROOT's overload for lists gives doubles even for integers.
        let stays_integer = !dtype.is_float() && !args[0].is_list();
        Ok(self.map(args, &mut |this, numbers| match stays_integer {
            true => this.integer_abs(numbers[0]),
            false => this.math("fabs", numbers),
        }))
    }

    pub(super) fn min_or_max(&mut self, name: &str, args: &[Term]) -> Typed<Term> {
        let a = self.need_number(&args[0], name)?;
        let b = self.need_number(&args[1], name)?;
        let first = self.term_type(&args[0]);
        let second = self.term_type(&args[1]);
        if first != second {
            return Err(format!("{name} needs two numbers of one type, not {first} and {second}"));
        }
        let (low, high) = if name == "min" { (b, a) } else { (a, b) };
        let second_wins = self.compare(Comparison::Less, low, high);
        Ok(self.map(args, &mut |this, _| this.asm.select(second_wins, b, a)))
    }

    pub(super) fn hypot(&mut self, args: &[Term]) -> Typed<Term> {
        let any_is_double = args.iter().any(|arg| self.dtype_of(arg) != DType::F32);
        Ok(self.map(args, &mut |this, numbers| {
            let first =
                this.asm.cast(numbers[0], if any_is_double { DType::F64 } else { DType::F32 });
            numbers[1..].iter().fold(first, |so_far, &next| this.math("hypot", &[so_far, next]))
        }))
    }

    /// Compiles `ldexp`, whose exponent is an `int` and has no say in the result's type.
    pub(super) fn ldexp(&mut self, args: &[Term]) -> Typed<Term> {
        Ok(self.map(args, &mut |this, numbers| {
            let exponent = this.asm.cast(numbers[1], DType::I32);
            let exponent = this.asm.cast(exponent, DType::F32);
            this.math("ldexp", &[numbers[0], exponent])
        }))
    }

    pub(super) fn ilogb(&mut self, args: &[Term]) -> Typed<Term> {
        let exponent = self.map(args, &mut |this, numbers| this.math("logb", numbers));
        self.converted(&exponent, DType::I32, "ilogb")
    }

    pub(super) fn rounded_to_long(&mut self, rounding: &str, args: &[Term]) -> Term {
        let rounded = self.map(args, &mut |this, numbers| this.math(rounding, numbers));
        let long = self.cast(&rounded, DType::I64);
        // ROOT's overload for lists converts back to floating point.
        if rounded.is_list() { self.cast(&long, self.dtype_of(&rounded)) } else { long }
    }

    /// Compiles a classification such as `isnan`, which takes one number and works in double.
    fn test(&mut self, name: &str, args: &[Term], test: fn(&mut Self, Reg) -> Reg) -> Typed<Term> {
        let number = self.converted(&args[0], DType::F64, name)?;
        Ok(Term::numbers(test(self, number.number()), number.faults))
    }

    fn against_infinity(&mut self, op: Comparison, number: Reg) -> Reg {
        let magnitude = self.math("fabs", &[number]);
        let infinity = self.asm.constant(Constant::of(f64::INFINITY));
        self.asm.compare(op, magnitude, infinity)
    }

    pub(super) fn is_nan(&mut self, args: &[Term]) -> Typed<Term> {
        self.test("isnan", args, |this, number| {
            this.asm.compare(Comparison::NotEqual, number, number)
        })
    }

    pub(super) fn is_infinite(&mut self, args: &[Term]) -> Typed<Term> {
        self.test("isinf", args, |this, number| this.against_infinity(Comparison::Equal, number))
    }

    pub(super) fn is_finite(&mut self, args: &[Term]) -> Typed<Term> {
        self.test("isfinite", args, |this, number| this.against_infinity(Comparison::Less, number))
    }

    pub(super) fn sign_bit(&mut self, args: &[Term]) -> Typed<Term> {
        self.test("signbit", args, |this, number| {
            let one = this.asm.number(1, DType::F64);
            let signed = this.math("copysign", &[one, number]);
            this.is_negative(signed)
        })
    }

    /// Casts `doubles` to `float` if `like` holds floats.
    pub(super) fn as_floats(&mut self, doubles: &Term, like: &Term) -> Term {
        self.cast(doubles, if self.dtype_of(like) == DType::F32 { DType::F32 } else { DType::F64 })
    }
}
