import re

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from simulator import StudioError
from simulator.layers.formula import CALLABLE, parse_formula
from simulator.layers.twin import TorchFormula
from simulator.model.activation_curve import values_and_slopes
from simulator.model.kernels import DENSE_KINDS

X = [-2.3, -0.4, 0.7, 1.9]
MEANINGS = {
    "x * sigmoid(x)": lambda x: x / (1 + torch.exp(-x)),
    "-x^2": lambda x: -(x**2),
    "2^-x": lambda x: 2 ** (-x),
    "2^3^0.5 x": lambda x: 2 ** (3**0.5) * x,
    "1 - x - x/4/2": lambda x: 1 - x - x / 8,
    "(-2)^2 * x**3": lambda x: 4 * x**3,
    "1.7159 Tanh(2x/3)": lambda x: 1.7159 * torch.tanh(2 * x / 3),
    "ln(1 + e^z)": lambda x: torch.log1p(x.exp()),
    "x² − 1e-1·x": lambda x: x * x - x / 10,
    "max(0, min(x, 1)) + sin(πx)": lambda x: x.clamp(0, 1) + torch.sin(torch.pi * x),
    "x(1 - x) + sqrt(abs(x) + cos(x)^2)": lambda x: x * (1 - x) + (x.abs() + x.cos() ** 2).sqrt(),
    "gelu(x) - leaky_relu(-x)": lambda x: x * torch.special.ndtr(x) - torch.maximum(-x, -0.01 * x),
}


@pytest.mark.parametrize("text", MEANINGS)
def test_the_tape_and_the_exported_source_mean_what_was_typed(text):
    x = torch.tensor(X, dtype=torch.float64, requires_grad=True)
    meant = MEANINGS[text](x)
    values, slopes = values_and_slopes(text, X)
    assert_allclose(values, meant.detach(), rtol=1e-12, atol=1e-14)
    assert_allclose(slopes, torch.autograd.grad(meant.sum(), x)[0], rtol=1e-12, atol=1e-14)
    exported = eval(repr(TorchFormula(parse_formula(text))), {"torch": torch, "nn": torch.nn})
    assert_allclose(exported(x).detach(), meant.detach(), rtol=1e-12, atol=1e-14)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("x * sigmod(x)", 'character 5 of "x * ▸sigmod(x)", "sigmod" is not known. Did you mean "sigmoid"?'),
        ("sin(x", '"sin▸(x", this bracket is never closed'),
        ("x + 1)", '"x + 1▸)", this bracket closes nothing'),
        ("x *", '"x *▸", a number, x or a function must come here'),
        ("sin x", '"sin ▸x", sin needs brackets'),
        ("max(x)", '"max(x▸)", a comma and a second argument'),
        ("0,5 * x", '"0▸,5 * x"'),
        ("1/2x", '"1/2▸x", this could multiply or divide'),
        ("2 + log(x)", '"2 + ▸log(x)", this has no value at x = 0'),
        ("sqrt(x)", "no value at x = -1"),
        ("x + 1/0", '"x + 1▸/0", this has no value.'),
        ("1e999 x", "too large"),
        ("2 + 3", "must use x"),
        ("__import__('os')", '"▸__import__'),
        ("x.real", '"x▸.real"'),
        ("(" * 99 + "x", "nested too deeply"),
        ("x+" * 101, "200 characters"),
        ("tahn", 'Did you mean "tanh"?'),
    ],
)
def test_a_bad_formula_is_pointed_at(start, text, words):
    for network in ({"activation": text}, {"hidden": [{"units": 2, "activation": text}]}):
        with pytest.raises(StudioError, match=re.escape(words)):
            start(network=network)


@settings(max_examples=400)
@given(
    st.lists(
        st.sampled_from(
            [
                *CALLABLE,
                *[
                    "x",
                    "x",
                    "x",
                    "(",
                    ")",
                    ")",
                    "+",
                    "-",
                    "*",
                    "/",
                    "^",
                    ",",
                    ".",
                    "0",
                    "2",
                    "e",
                    "²",
                    "٣",
                    "é",
                ],
                " ",
                "\n",
            ]
        )
    )
)
def test_any_text_is_read_or_refused(pieces):
    try:
        assert parse_formula("".join(pieces)).name
    except StudioError as error:
        assert "character" in str(error)


def test_a_formula_learns_at_the_automatic_rate_with_the_kernels_of_a_first_launch(start):
    run = start(network={"activation": ["sin(x)", "x * sigmoid(x)"]})
    run.train()
    assert run.metrics()["held_out_accuracy"] > 0.9
    assert run.snapshot().trace.workspace.layout.kinds <= DENSE_KINDS
    assert np.isfinite(run.values).all()


@pytest.mark.parametrize("formula", ["log(x + 4)", "max(0, log(x + 4))", "min(1, sqrt(x + 4))"])
@pytest.mark.parametrize(
    ("source", "loss"), [("xor", "hinge"), ("xor", "perceptron"), ("xor", "auto"), ("iris", "auto")]
)
def test_rows_for_which_a_formula_has_no_value_get_no_loss_and_are_never_right(start, formula, source, loss):
    run = start(
        data={"source": source}, network={"hidden": [1], "activation": formula}, training={"loss": loss}
    )
    run.set_values([run.model.network.layers[0].blocks["biases"].start], [-99.0])
    assert np.isnan(run.metrics()["train_loss"])
    assert run.metrics()["train_accuracy"] == 0
