"""C++ with state, in a script that runs on ROOT and on Skirret."""

CODE = """
TRandom3 shared_dice(5);
static int num_calls = 0;
namespace { double last_throw; }
int error_count;

double thrown() { ++num_calls; return last_throw = shared_dice.Rndm(); }
double recalled() { return last_throw; }
int serial() { static int count = 100; return count++; }
struct Tally { static int total; static int add() { return ++total; } };
int Tally::total = 0;
"""


def results(ROOT=None):
    if ROOT is None:
        import ROOT
    ROOT.gSystem.Load("libMathCore")
    ROOT.gInterpreter.Declare(CODE)

    def taken(frame, **columns):
        for name, expression in columns.items():
            frame = frame.Define(name, expression)
        return [list(each) for each in [frame.Take["double"](name) for name in columns]]

    found = {
        "in turns": taken(
            ROOT.RDataFrame(5),
            a="thrown()",
            b="recalled()",
            c="thrown()",
            d="gRandom->Rndm()",
            e="1. * serial() + Tally::add()",
        ),
        "until a range ends": taken(
            ROOT.RDataFrame(999).Filter("thrown() > 0.5").Range(3),
            a="1. * num_calls",
            b="1. * error_count++",
        ),
    }
    ROOT.gInterpreter.ProcessLine("shared_dice.SetSeed(9);")
    found["in another graph"] = taken(
        ROOT.RDataFrame(3),
        a="thrown() + num_calls + error_count",
        b="gRandom->Uniform(2) + serial() + Tally::add()",
    )
    return found
