from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from simulator.base.errors import StudioError
from widgets.controls.typeset import typeset

pytestmark = pytest.mark.usefixtures("qapp")


def pixels(formula):
    """(height, width, blue green red alpha)"""
    image = formula.image
    return np.array(image.constBits()).reshape(image.height(), image.width(), 4)


def test_a_formula_is_drawn_in_its_colour_on_nothing():
    drawn = pixels(typeset(r"\frac{\partial \ell}{\partial w}", 30, "#ff0000"))
    assert {tuple(each) for each in drawn[drawn[..., 3] == 255]} == {(0, 0, 255, 255)}
    assert 0.5 < (drawn[..., 3] == 0).mean() < 0.95


def test_letters_stand_on_the_baseline_at_any_density():
    for ratio in (1.0, 2.0):
        formula = typeset(r"\mathrm{H}", 40, ratio=ratio)
        inked = np.flatnonzero((pixels(formula)[..., 3] > 128).any(axis=1))
        assert inked[-1] + 1 == formula.ascent * ratio
        assert formula.image.width() == formula.width * ratio


@pytest.mark.parametrize("latex", [r"\frac{1}{", "x^", r"\left( x", r"\nosuch x", "", "a & b", "x" * 2001])
def test_bad_latex_is_refused(latex):
    with pytest.raises(StudioError, match=r"typeset|at most"):
        typeset(latex)


def test_threads_get_what_one_thread_would():
    formulas = [rf"\sum_k w_{{{n}k}} \delta_k" for n in range(8)]
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(typeset, formulas))
    for latex, formula in zip(formulas, together, strict=True):
        assert formula.image == typeset(latex + " ").image
