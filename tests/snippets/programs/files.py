"""Histograms that are made, moved, written and read among the directories of a file."""

SETUP = """
kept = []
def made(name, content):
    h = ROOT.TH1D(name, f"title {content}", 1, 0, 1); h.SetBinContent(1, content); kept.append(h); return h
def looked(found):
    if not found: return None
    kept.append(found)
    return found.GetName(), found.GetTitle(), found.GetBinContent(1) if found.ClassName() == "TH1D" else found.ClassName()
def keys(directory):
    return sorted((key.GetName(), key.GetCycle(), key.GetClassName(), key.GetTitle()) for key in directory.GetListOfKeys())
def everything(directory):
    return [
        (key, everything(directory.GetDirectory(key[0])) if "Directory" in key[2] else looked(directory.Get(f"{key[0]};{key[1]}")))
        for key in keys(directory)
    ]
"""  # noqa: E501
REFUSALS = ()

_NAMES = ["a", "b", "c"]
_FOLDERS = ["x", "y", "x/z"]
_OPTIONS = ["0", "0", "ROOT.TObject.kOverwrite", "ROOT.TObject.kWriteDelete"]


def _steps(rng, folders, content):
    """`d` is a directory of the file `f`, and `h` a histogram."""
    name, folder, option = rng.choice(_NAMES), rng.choice(folders), rng.choice(_OPTIONS)
    path = f"{folder}/{name}".lstrip("/")
    return [
        f'h = made("{name}", {content})',
        f'h = made("{name}", {content}); h.Write()',
        f'h = h.Clone("{name}{content}"); kept.append(h)',
        "h.Scale(2)",
        f'h.SetName("{name}{content}")',
        f"h.SetDirectory({rng.choice(['d', 'f', '0'])})",
        f'h.Write("{rng.choice(["", name])}", {option})',
        f'd.WriteTObject(h, "{name}", "{rng.choice(["", "Overwrite", "WriteDelete"])}")',
        f'{rng.choice("df")}.Write("", {option})',
        f'd = f.GetDirectory("{folder}"); d.cd()',
        f'd.cd("/{folder}")',
        f'see(looked(f.Get("{path}")))',
        f'see(looked(d.Get("{name}")))',
        f'h = f.Get("{path}") or h; kept.append(h); h.Scale(3)',
        f'see("{name}" in d.GetListOfKeys())',
        "see(keys(d))",
        f"ROOT.TH1.AddDirectory({rng.random() < 0.7})",
    ]


def generate(rng):
    folders, content = [""], 0
    for mode in ["RECREATE", "UPDATE"]:
        content += 1
        yield f'd = f = ROOT.TFile("f.root", "{mode}", "the title"); h = made("first", {content})'
        for _ in range(10):
            content += 1
            if rng.random() < 0.15:
                folders.append(folder := rng.choice(_FOLDERS))
                title, may_exist = rng.choice(["", "t"]), rng.random() < 0.3
                yield f'see(bool(f.mkdir("{folder}", "{title}", {may_exist})))'
            yield rng.choice(_steps(rng, folders, content))
        yield "see(keys(f)); f.Close()"
    yield 'f = ROOT.TFile("f.root"); f.GetTitle(), everything(f)'
