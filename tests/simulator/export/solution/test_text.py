import re

import pytest
from markdown_it import MarkdownIt

from simulator.analysis.inspector.arithmetic import Subject
from simulator.analysis.inspector.explanation import explain
from simulator.analysis.inspector.rounding import write_out
from simulator.export.solution.latex import step_latex, text_latex
from simulator.export.solution.markdown import text_markdown

NAMES = [
    r"\input{secret} 50% a_b & $x$ #1 ~^",
    "<b>x</b> [a](b) *c* `d` |e| ![f](g) &amp;",
    "^^5cend",
    "中文\n# é",
]


@pytest.mark.parametrize("name", NAMES)
def test_a_name_stays_text_in_markdown(name):
    [inline] = MarkdownIt("commonmark").parseInline(text_markdown(name))
    assert [(each.type, each.content) for each in inline.children] == [("text", " ".join(name.split()))]
    assert not re.search(r"(?<!\\)[$|]", text_markdown(name))


@pytest.mark.parametrize("name", NAMES)
def test_a_name_runs_no_command_in_latex(name):
    ours = r"\\texttt\{\\char\d+\}|\\[#%&_{}]|\\allowbreak(\{\})?|\\other\{\w+\}\{.\}|\{[][*!?'-]\}"
    assert re.fullmatch(r"[A-Za-z0-9é ()/;]*", re.sub(ours, "", text_latex(name)))


def test_a_step_is_copied_with_its_formula_its_working_and_its_result(start):
    network = {"hidden": [], "start": [{"weights": [[0.5], [-2]], "biases": [1]}]}
    run = start(data={"x": [[3, -1]], "y": [0.5]}, network=network)
    step = explain(run.snapshot(), Subject(unit=(0, 0))).steps[0]
    assert step_latex(write_out(step)) == step.formula + r" = 0.5 \times 3 + (-2) \times (-1) + 1 = 4.5"
