//! The built-in functions that are written in the expression language itself, and inlined at each
//! call.

use std::sync::LazyLock;

use skirret_column::DType;

use super::compiler::Compiler;
use super::signatures::check_arity;
use super::term::{Term, Typed};

/// Each function's signature and body. A parameter is a `list` of numbers, a `number` of any type,
/// or has a C++ type to convert to. Overloads differ in their number of parameters, fewest first.
const DEFINITIONS: &[(&str, &str)] = &[
    ("Dot(list a, list b)", "Sum(a * b)"),
    ("Mean(list v)", "v.empty() ? 0. : double(Sum(v)) / v.size()"),
    ("StdDev(list v)", "sqrt(Var(v))"),
    ("Nonzero(list v)", "Enumerate(v)[v != 0]"),
    ("StableArgsort(list v)", "Argsort(v)"),
    ("Sort(list v)", "Take(v, Argsort(v))"),
    ("StableSort(list v)", "Sort(v)"),
    ("Range(size_t length)", "Enumerate(RVecB(length))"),
    ("Range(size_t begin, size_t end)", "begin + Range(begin < end ? end - begin : 0)"),
    (
        "Range(long begin, long end, long stride)",
        "auto count = (end - begin + stride - (stride > 0 ? 1 : -1)) / stride;
        return begin + RVecL(Range(count > 0 ? count : 0)) * stride;",
    ),
    ("Linspace(number start, number end, size_t n = 128, bool endpoint = true)",
        "auto step = n > 1 ? (double(end) - start) / (n - endpoint) : 0.;
        auto points = RVec<double>(start + Range(n) * step);
        return skirret::detail::AsFloats(points, start);",
    ),
    (
        "Logspace(number start, number end, size_t n = 128, bool endpoint = true, double base = 10)",
        "skirret::detail::AsFloats(pow(base, Linspace(double(start), double(end), n, endpoint)), start)",
    ),
    (
        "Arange(number start, number end, number step)",
        "auto count = ceil((double(end) - start) / step);
        return skirret::detail::AsFloats(start + Range(count > 0 ? count : 0) * double(step), start);",
    ),
    (
        "Angle(number x1, number y1, number z1, number x2, number y2, number z2)",
        "auto x = y1 * z2 - z1 * y2, y = z1 * x2 - x1 * z2, z = x1 * y2 - y1 * x2;
        return atan2(sqrt(x * x + y * y + z * z), x1 * x2 + y1 * y2 + z1 * z2);",
    ),
    ("clamp(number x, number low, number high)", "x < low ? low : high < x ? high : x"),
    ("skirret::detail::If(bool condition, double a, double b)", "condition ? a : b"),
    ("skirret::detail::Bits(double x)", "x < 0 ? size_t(long(x)) : size_t(x)"),
    ("Pi()", "M_PI"),
    ("TMath::Pi()", "M_PI"),
    ("TMath::TwoPi()", "2 * M_PI"),
    ("TMath::PiOver2()", "M_PI_2"),
    ("TMath::PiOver4()", "M_PI_4"),
    ("TMath::InvPi()", "1 / M_PI"),
    ("TMath::RadToDeg()", "180 / M_PI"),
    ("TMath::DegToRad()", "M_PI / 180"),
    ("TMath::Sqrt2()", "M_SQRT2"),
    ("TMath::E()", "M_E"),
    ("TMath::Ln10()", "M_LN10"),
    ("TMath::C()", "299792458."),
    ("TMath::Infinity()", "HUGE_VAL"),
    ("TMath::QuietNaN()", "double(NAN)"),
    ("TMath::Sq(double x)", "x * x"),
    ("TMath::Sqrt(double x)", "sqrt(x)"),
    ("TMath::Power(double x, double y)", "pow(x, y)"),
    ("TMath::Hypot(double x, double y)", "hypot(x, y)"),
    ("TMath::Exp(double x)", "exp(x)"),
    ("TMath::Log(double x)", "log(x)"),
    ("TMath::Log2(double x)", "log2(x)"),
    ("TMath::Log10(double x)", "log10(x)"),
    ("TMath::Sin(double x)", "sin(x)"),
    ("TMath::Cos(double x)", "cos(x)"),
    ("TMath::Tan(double x)", "tan(x)"),
    ("TMath::ASin(double x)", "asin(x)"),
    ("TMath::ACos(double x)", "acos(x)"),
    ("TMath::ATan(double x)", "atan(x)"),
    ("TMath::ATan2(double y, double x)", "x == 0 && y == 0 ? 0 : atan2(y, x)"),
    ("TMath::SinH(double x)", "sinh(x)"),
    ("TMath::CosH(double x)", "cosh(x)"),
    ("TMath::TanH(double x)", "tanh(x)"),
    ("TMath::ASinH(double x)", "asinh(x)"),
    ("TMath::ACosH(double x)", "acosh(x)"),
    ("TMath::ATanH(double x)", "atanh(x)"),
    ("TMath::Erf(double x)", "erf(x)"),
    ("TMath::Erfc(double x)", "erfc(x)"),
    ("TMath::Gamma(double x)", "tgamma(x)"),
    ("TMath::LnGamma(double x)", "lgamma(x)"),
    ("TMath::Floor(double x)", "floor(x)"),
    ("TMath::Ceil(double x)", "ceil(x)"),
    ("TMath::FloorNint(double x)", "int(floor(x))"),
    ("TMath::CeilNint(double x)", "int(ceil(x))"),
    ("TMath::Nint(double x)", "int(rint(x))"),
    ("TMath::Abs(number x)", "auto result = x; result = abs(x); return result;"),
    ("TMath::Sign(number x, number y)", "auto result = x; result = signbit(y) ? -abs(x) : abs(x); return result;"),
    ("TMath::Min(number a, number b)", "a <= b ? a : b"),
    ("TMath::Max(number a, number b)", "a >= b ? a : b"),
    ("TMath::Range(number low, number high, number x)", "clamp(x, low, high)"),
    ("TMath::Even(long n)", "!(n & 1)"),
    ("TMath::Odd(long n)", "bool(n & 1)"),
    ("TMath::IsNaN(double x)", "isnan(x)"),
    ("TMath::Finite(double x)", "int(isfinite(x))"),
    (
        "TMath::Gaus(double x, double mean = 0, double sigma = 1, bool norm = false)",
        "auto pull = (x - mean) / sigma;
        return sigma == 0 ? 1e30 : exp(-0.5 * pull * pull) / (norm ? sqrt(2 * M_PI) * sigma : 1);",
    ),
    (
        "TMath::BreitWigner(double x, double mean = 0, double width = 1)",
        "width / (pow(x - mean, 2) + width * width / 4) / (2 * M_PI)",
    ),
    (
        "TMath::Poisson(double n, double mean)",
        "n < 0 ? 0 : exp((n == 0 ? 0 : n * log(mean) - lgamma(n + 1)) - mean)",
    ),
    (
        "TMath::Landau(double x, double mode = 0, double width = 1, bool norm = false)",
        "width <= 0 ? 0 : skirret::detail::Landau((x - mode) / width) / (norm ? width : 1)",
    ),
    ("landau_pdf(double x, double width = 1, double x0 = 0)", "TMath::Landau(x, x0, width, true)"),
    (
        "normal_pdf(double x, double sigma = 1, double mean = 0)",
        "exp(-pow((x - mean) / sigma, 2) / 2) / (sqrt(2 * M_PI) * fabs(sigma))",
    ),
    ("gaussian_pdf(double x, double sigma = 1, double mean = 0)", "normal_pdf(x, sigma, mean)"),
    (
        "normal_cdf(double x, double sigma = 1, double mean = 0)",
        "erfc((mean - x) / (sigma * M_SQRT2)) / 2",
    ),
    (
        "bigaussian_pdf(double x, double y, double sx = 1, double sy = 1, double rho = 0, double x0 = 0, double y0 = 0)",
        "auto u = (x - x0) / sx, v = (y - y0) / sy, rest = 1 - rho * rho;
        return exp(-(u * u - 2 * rho * u * v + v * v) / (2 * rest)) / (2 * M_PI * sx * sy * sqrt(rest));",
    ),
    ("breitwigner_pdf(double x, double width, double x0 = 0)", "TMath::BreitWigner(x, x0, width)"),
    (
        "crystalball_function(double x, double alpha, double n, double sigma, double mean = 0)",
        "auto z = (alpha < 0 ? mean - x : x - mean) / sigma, a = fabs(alpha);
        return sigma < 0 ? 0 : z > -a ? exp(-z * z / 2) : exp(-a * a / 2) * pow(n / a / (n / a - a - z), n);",
    ),
    (
        "crystalball_pdf(double x, double alpha, double n, double sigma, double mean = 0)",
        "auto a = fabs(alpha), tail = n / a / (n - 1) * exp(-a * a / 2);
        auto area = sigma * (tail + sqrt(2 * M_PI) * normal_cdf(a));
        return n <= 1 ? NAN : crystalball_function(x, alpha, n, sigma, mean) / area;",
    ),
    (
        "TVector2::Phi_mpi_pi(double x)",
        "auto y = fmod(x, 2 * M_PI); return y >= M_PI ? y - 2 * M_PI : y < -M_PI ? y + 2 * M_PI : y;",
    ),
    (
        "TVector2::Phi_0_2pi(double x)",
        "auto y = fmod(x, 2 * M_PI); return y < 0 ? y + 2 * M_PI : y;",
    ),
];

/// A row of [`DEFINITIONS`], with its signature parsed.
struct Function {
    name: &'static str,
    parameters: Vec<Parameter>,
    body: &'static str,
}

/// A parameter of a [`Function`], written as `ty name` or `ty name = default`.
struct Parameter {
    ty: &'static str,
    name: &'static str,
    default: Option<&'static str>,
}

static FUNCTIONS: LazyLock<Vec<Function>> = LazyLock::new(|| {
    let parameter = |text: &'static str| {
        let words: Vec<_> = text.split(' ').collect();
        Some(Parameter { ty: words[0], name: words.get(1)?, default: words.get(3).copied() })
    };
    let function = |&(signature, body): &(&'static str, _)| {
        let (name, parameters) = signature.trim_end_matches(')').split_once('(')?;
        Some(Function {
            name,
            parameters: parameters.split(", ").filter_map(parameter).collect(),
            body,
        })
    };
    DEFINITIONS.iter().filter_map(function).collect()
});

pub(super) fn names() -> impl Iterator<Item = &'static str> {
    FUNCTIONS.iter().map(|function| function.name)
}

impl Compiler {
    /// Compiles a call of one of the [`DEFINITIONS`]. None if none has this name.
    pub(super) fn call_defined(&mut self, name: &str, args: &[Term]) -> Option<Typed<Term>> {
        let overloads: Vec<_> = FUNCTIONS.iter().filter(|function| function.name == name).collect();
        let least = overloads
            .first()?
            .parameters
            .iter()
            .filter(|parameter| parameter.default.is_none())
            .count();
        let most = overloads.last()?.parameters.len();
        if let Err(message) = check_arity(name, least..=most, args) {
            return Some(Err(message));
        }
        let function = overloads.iter().find(|function| function.parameters.len() >= args.len())?;
        Some(self.inline(function, args))
    }

    fn inline(&mut self, function: &Function, args: &[Term]) -> Typed<Term> {
        let mut bound = Vec::new();
        for (idx, &Parameter { ty, name, default }) in function.parameters.iter().enumerate() {
            let arg = match args.get(idx) {
                Some(arg) => arg.clone(),
                None => self.formula(default.expect("the arguments were counted"), &[])?,
            };
            let value = match DType::from_cpp_name(ty) {
                Some(dtype) => self.converted(&arg, dtype, function.name)?,
                None if ty == "list" => {
                    self.need_list_of_numbers(&arg, function.name).map(|_| arg)?
                }
                None => self.need_number(&arg, function.name).map(|_| arg)?,
            };
            bound.push((name, value));
        }
        self.formula(function.body, &bound)
    }
}
