"""What is made of declared C++ without a compiler: its names, and whether it has state."""

import pytest
from skirret._cpp import tokens
from skirret._cpp.definitions import definitions


@pytest.mark.parametrize(
    ("code", "names", "state"),
    [
        ("float f(const RVecF &v) { return Sum(v); }", "f", ""),
        ("int f(RVecF); int g();", "f g", ""),
        ("template <class T = int> auto f(T x) -> decltype(x) { return x; } int n;", "f n", "n"),
        ("namespace a::b { const double k = sqrt(2.), l = 3; }", "a b k l", ""),
        ("using namespace std; using RVecF = ROOT::RVecF; using ROOT::VecOps::Sum;", "", ""),
        ("using Floats = RVec<float>; typedef int Id; using mine::Sum;", "Floats Id Sum", ""),
        (
            "enum Kind { kA, kB }; struct S : Base { int x; static int f(); };",
            "Kind kA kB S",
            "",
        ),
        ("struct S { int f() { static int n = g(); return n; } };", "S", "S"),
        ("S::S() : x{1}, y(2) {} int S::f() const { return x; }", "S y f", ""),
        (
            "bool operator==(S a, S b) { return 1; } bool operator<(S a, S b) { return 0; } int n;",
            "n",
            "n",
        ),
        (
            "TRandom3 a(1), b; const int seed = 1; std::mt19937 c(seed); X d{2};",
            "a b seed c d",
            "a b c d",
        ),
        ("std::map<int, std::function<int(int)>> table = {{1, f}};", "table", "table"),
        ("const auto r = new TRandom3; const std::vector<int> bins{1, 2};", "r bins", "r"),
        (
            "auto f = [](int x) { return x; }; auto g = [n = 0]() mutable { return n++; };",
            "f g",
            "g",
        ),
        (
            "int f() { static const int k = 1; return k; } int g() { static int n; return n; }",
            "f g",
            "g",
        ),
        ('TH1F *h = get("h"); extern "C" { int n; }', "h n", "n"),
        (
            '#define TWICE(x) \\\n (2 * x)\n// int a;\n/* { */ const auto s = R"x(})" int b;)x";',
            "TWICE s",
            "",
        ),
    ],
)
def test_names_and_state(code, names, state):
    found = list(definitions(tokens.tokenize(code), set()))
    assert {name for each in found for name in each.names} == {*names.split()}
    assert {name for each in found if each.is_state for name in each.names} == {*state.split()}


def test_any_piece_of_code_is_scanned_to_its_end():
    code = "namespace a { template <class T> struct S { S() : x{1} {} };"
    code += ' using X = int; TRandom r(1); } extern "C" int f(); int n;'
    for cut in range(len(code)):
        for piece in (code[:cut], code[cut:], code[:cut] + code[cut + 1 :]):
            lexed = tokens.tokenize(piece)
            found = list(definitions(lexed, set()))
            seen = [
                token for each in found for token in each.tokens if each.is_state in (True, False)
            ]
            assert {token.text for token in lexed if token not in seen} <= {"}", ";"}
