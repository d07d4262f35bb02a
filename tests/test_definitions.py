"""Splitting declared C++ at its top level, which takes no compiler."""

import pytest
from skirret._cpp import source, tokens
from skirret._cpp.definitions import Kind, definitions, index_of


@pytest.mark.parametrize(
    ("code", "names"),
    [
        ("int f(RVecF); float g(const RVecF &v) { return Sum(v); }", "f g"),
        ("template <class T = int> auto f(T x) -> decltype(x) { return x; } int n;", "f n"),
        ("namespace a::b { const double k = sqrt(2.), l = 3; }", "a b k l"),
        ("using namespace std; using RVecF = ROOT::RVecF; using ROOT::VecOps::Sum;", ""),
        ("using Floats = RVec<float>; typedef int Id;", "Floats Id"),
        ("enum Kind { kA, kB }; struct S : Base { int x; static int f(); };", "Kind kA kB S"),
        ("S::S() : x{1}, y(2) {} int S::f() const { return x; }", ""),
        ("bool operator==(S a, S b) { return 1; } bool operator<(S, S) { return 0; } int n;", "n"),
        ("TRandom3 a(1), b; std::mt19937 c(seed); X d{2};", "a b c d"),
        ("std::map<int, std::function<int(int)>> table = {{1, f}};", "table"),
        ("auto f = [](int x) { return x; }; auto [a, b] = g(); int (*h)(int);", "f a b h"),
        ('TH1F *h = get("h"); extern "C" { int n; }', "h n"),
        ('// int a;\n/* { */ const auto s = R"x(})" int b;)x";', "s"),
    ],
)
def test_names(code, names):
    assert {*index_of([*definitions(tokens.tokenize(code))]).names} == {*names.split()}


@pytest.mark.parametrize(
    "code",
    ["f(1);", "a::b.c = 2;", "x *= 2;", "p->f();", "for (;;) {}", "std::cout << 1;", "v[0] = 1;"],
)
def test_statements(code):
    assert [each.kind for each in definitions(tokens.tokenize(code))] == [Kind.STATEMENT]


def test_any_piece_of_code_is_scanned_to_its_end():
    code = "namespace a { template <class T> struct S { S() : x{1} {} };"
    code += ' using X = int; TRandom r(1); } extern "C" int f(); int n;'
    for cut in range(len(code)):
        for piece in (code[:cut], code[cut:], code[:cut] + code[cut + 1 :]):
            lexed = tokens.tokenize(piece)
            found = list(definitions(lexed))
            index_of(found)
            seen = [token for each in found for token in each.tokens]
            assert {token.text for token in lexed if token not in seen} <= {"}", ";"}


def test_the_comments_of_our_headers_reserve_no_names():
    assert {"TLorentzVector", "DeltaR", "sqrt"} <= source.our_words()
    assert source.our_words().isdisjoint({"Returns", "PyROOT"})
