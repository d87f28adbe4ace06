"""A reader with a calculator: it takes a solution's Markdown, and knows nothing of how that was made."""

import re
from functools import reduce

import numpy as np
from scipy import special

FUNCTIONS = {
    "sigmoid": special.expit,
    "tanh": np.tanh,
    "relu": lambda z: np.maximum(z, 0),
    "leakyrelu": lambda z: np.maximum(z, 0.01 * z),
    "gelu": lambda z: z * special.ndtr(z),
    "linear": lambda z: z,
    "step": lambda z: 1.0 * (z > 0),
    "sign": lambda z: np.where(z > 0, 1.0, -1.0),
    "tanh_slope": lambda z: 1 / np.cosh(z) ** 2,
    "relu_slope": lambda z: 1.0 * (z > 0),
    "leakyrelu_slope": lambda z: np.where(z > 0, 1, 0.01),
    "gelu_slope": lambda z: special.ndtr(z) + z * np.exp(-z * z / 2) / np.sqrt(2 * np.pi),
    "linear_slope": np.ones_like,
    "f": np.sin,  # the one typed formula of these tests
    "f_slope": np.cos,
    "ln": np.log,
    "exp": np.exp,
    "sqrt": np.sqrt,
    "cos": np.cos,
    "floor": np.floor,
    "pow": np.power,
    "max": lambda *numbers: reduce(np.maximum, numbers),
    "min": lambda *numbers: reduce(np.minimum, numbers),
    "matrix": np.array,
}
SIGNS = {
    r"\times": "*",
    r"\odot": "*",
    r"\div": "/",
    r"\cdot": "@",
    "^2": "**2",
    r"\surd": "sqrt",
    "'": "_slope",
}
NUMBER = r"-?\d+(?:\.\d+)?(?:e-?\d+)?"
ARRAY = r"\\left[\[.]\\begin\{array\}\{r+\}(.*?)\\end\{array\}\\right[\].]"
JOIN = r" \\cdots \\allowbreak \\cdots "


def as_python(latex):
    def matrix(found):
        pieces = [[row.split("&") for row in each.split(r"\\")] for each in re.findall(ARRAY, found[0])]
        rows = (",".join(cell for part in parts for cell in part) for parts in zip(*pieces, strict=True))
        return "matrix([" + ",".join(f"[{row}]" for row in rows) + "])"

    text = re.sub(f"{ARRAY}(?:{JOIN}{ARRAY})*", matrix, latex).replace("{-}", "-").replace(r"\ ", "")
    text = re.sub(r"\\mathrm\{(\w+)\}", lambda name: name[1].lower(), text)
    text = re.sub(r"\\mathbf\{(.*)\}", r"\1", text)
    for sign, python in SIGNS.items():
        text = text.replace(sign, python)
    return text.strip()


def equations(markdown):
    """Each printed "… working = result", as two Python expressions."""
    for displayed, inline in re.findall(r"\$\$\n(.*?)\n\$\$|(?<!\\)\$(.+?)\$", markdown):
        sides = (displayed or inline).split(" = ")
        if len(sides) > 1 and re.fullmatch(rf"{NUMBER}|matrix\(.*\)", as_python(sides[-1])):
            is_in_table = re.match(r"[-(\d]|\\surd", sides[0]) and r"\partial" not in sides[0]
            if len(sides) == 3 or is_in_table:
                yield as_python(sides[-2]), as_python(sides[-1])


def last_place(number):
    digits, _, exponent = number.partition("e")
    return 10.0 ** (int(exponent or 0) - len(digits.partition(".")[2]))


def check_adds_up(markdown, examples_in_columns=False):
    """Check every equation to half a unit of its result's last digit, and return how many there are."""
    functions = FUNCTIONS | {"softmax": lambda z: special.softmax(z, axis=0 if examples_in_columns else 1)}
    found = list(equations(markdown))
    for working, result in found:
        shown = eval(result, dict(functions))
        places = np.reshape([last_place(each) for each in re.findall(NUMBER, result)], np.shape(shown))
        # A round result, such as 0.5, claims four figures.
        allowed = 0.5001 * np.minimum(places, np.maximum(1e-4, 1e-3 * np.abs(shown)))
        assert np.all(np.abs(eval(working, dict(functions)) - shown) <= allowed), f"{working} = {result}"
    return len(found)
