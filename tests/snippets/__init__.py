"""Snippets of PyROOT, each with the answer that real ROOT gave.

In a `.txt` file, the block `## setup` runs before each of the others. A snippet's answers are what
it passes to `see`, and then the value of its last line. It runs in a process and a folder of its
own, beside copies of `files/`.

    ## mean of nothing
    R().Filter("false").Mean("x").GetValue()
    #root: [0.0]

| Line             | Meaning                                                              |
|------------------|----------------------------------------------------------------------|
| `#root: [...]`   | ROOT's answers. `python -m snippets.record` writes this and the next. |
| `#root fails: E` | ROOT then raised E, or crashed. Skirret must refuse at the same point. |
| `#refused: text` | Skirret raises a `skirret.Error` with this text, which names the cause. |
| `#differs: case` | Skirret differs on purpose: this starts a row of the manual's table.  |
| `#ours: [...]`   | What it answers then.                                                |

Any other snippet must give ROOT's answers, unless `wrong.txt` lists it.
"""
