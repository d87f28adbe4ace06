"""The ten digits as pen strokes, in several made-up hands. Points are "x,y" from 0 to 100, with y down.

A stroke is a smooth curve through its points. A bar starts a new stroke, which also makes a corner.
`python -m tests.handwriting` prints how many of them some trained networks read right.
"""

import numpy as np
from scipy.interpolate import make_interp_spline

from simulator import Experiment, Run
from simulator.analysis.pictures.framing import Framing
from simulator.model.evaluation import predict
from simulator.model.picture_recipes import picture_recipe

HANDS = {
    "plain": [
        "50,10 28,28 26,65 50,90 73,65 72,28 50,10",
        "50,10 50,90",
        "28,28 50,10 70,28 52,60 26,90|26,90 76,90",
        "28,18 55,10 68,28 45,48|45,48 72,66 55,89 26,82",
        "42,10 24,60|24,60 78,60|64,25 62,90",
        "72,10 34,10|34,10 30,46|30,46 58,42 72,66 54,89 26,82",
        "62,10 36,35 28,70 50,90 71,72 54,52 29,66",
        "25,12 75,12|75,12 42,90",
        "50,48 31,28 50,10 69,28 50,48 28,70 50,90 72,70 50,48",
        "70,24 48,10 28,28 46,47 70,28|70,20 68,60 58,90",
    ],
    "continental": [
        "55,12 33,25 27,60 44,88 68,70 73,32 52,12",
        "32,38 58,10|58,10 57,90",
        "30,30 42,13 64,16 65,42 28,86|28,86 50,83 76,87",
        "30,20 50,10 68,22 60,42 44,47|44,47 66,54 69,77 48,90 27,79",
        "48,10 36,40 22,66|22,66 80,65|60,42 59,92",
        "36,12 32,48|32,48 52,41 71,56 66,82 45,90 28,81|36,12 72,11",
        "68,14 48,14 31,45 32,80 54,89 70,70 58,50 31,60",
        "26,13 72,11|72,11 56,50 44,90|36,52 76,51",
        "68,22 50,10 32,24 50,47 70,70 50,90 30,72 50,47 68,22",
        "69,26 52,10 30,22 36,46 58,46 70,26|70,26 68,70 50,90 30,82",
    ],
    "hurried": [
        "58,14 38,30 28,68 42,87 66,62 72,24 54,12 44,20",
        "60,12 52,50 43,88",
        "34,24 56,12 68,30 46,70 26,84 26,70 46,74 72,88",
        "36,16 64,13 64,32 46,46|46,46 66,58 56,82 24,86",
        "38,14 30,50|30,50 50,52 72,47|70,10 56,90",
        "78,12 42,16|42,16 35,42|35,42 60,50 62,76 42,88 24,80",
        "64,8 40,40 30,76 46,89 66,72 60,57 40,68 38,84",
        "28,26 30,14|30,14 76,13|76,13 56,52 44,92",
        "70,16 48,12 38,28 56,56 56,82 34,88 30,70 52,44 74,22",
        "72,16 50,12 32,32 42,46 62,36 72,16|72,16 52,92",
    ],
    "round": [
        "50,15 22,30 18,60 48,85 80,62 78,30 50,15",
        "36,26 52,14|52,14 52,85|34,85 70,85",
        "22,34 36,16 64,16 74,38 50,62 22,84|22,84 82,84",
        "22,26 48,14 74,26 66,44 46,49|46,49 72,55 76,74 48,86 20,74",
        "62,14 18,64|18,64 84,64|62,14 62,88",
        "76,15 28,15|28,15 25,48|25,48 54,41 78,58 70,80 44,86 22,76",
        "72,20 48,14 25,36 24,70 50,86 76,70 66,48 42,47 23,62",
        "20,16 80,16|80,16 58,46 44,86",
        "50,14 28,28 50,46 72,28 50,14|50,46 23,66 50,87 77,66 50,46",
        "76,34 56,14 26,24 28,48 56,52 76,34|76,34 72,68 52,86 28,82",
    ],
}


def strokes_of(hand, digit, seed=None):
    """A digit's strokes, from 0 to 1. A seed shakes, slants, stretches and moves them."""
    random = np.random.default_rng([seed or 0, digit])
    shake = seed is not None
    wobble = random.normal(0, 2.0 * shake, (101, 101, 2))  # by point, so that strokes that meet still do
    slant, wider, smaller = shake * random.uniform([-0.15, -0.2, 0], [0.15, 0.2, 0.5])
    moved = random.uniform(-0.4, 0.4, 2) * smaller
    strokes = []
    for stroke in HANDS[hand][digit].split("|"):
        given = np.array([point.split(",") for point in stroke.split()], int)
        points = (given + wobble[tuple(given.T)]) / 100 - 0.5
        curve = make_interp_spline(np.linspace(0, 1, len(points)), points, k=min(2, len(points) - 1))
        x, y = curve(np.linspace(0, 1, 4 * len(points))).T
        strokes.append(np.column_stack([x * (1 + wider) + slant * y, y]) * (1 - smaller) + 0.5 + moved)
    return strokes


def share_read_right(run, hand):
    """Of each digit written in ten ways."""
    model, framing = run.model, Framing.of(run.model)
    digits = np.repeat(range(10), 10)
    pictures = [framing.picture(strokes_of(hand, digit, seed)) for digit in range(10) for seed in range(10)]
    x = model.preprocessing.inputs(np.reshape(pictures, (len(digits), -1)))
    return np.mean(predict(model, run.snapshot().values, x).argmax(axis=1) == digits)


def readers():
    """The experiment of each row of the table."""
    digits = Experiment.from_dict({"data": {"source": "digits"}})
    convolutions = picture_recipe(Run(digits).model.dataset, "digits").hidden
    return {
        "`digits`, convolutional": digits.changed({"network.hidden": list(convolutions)}),
        "`shifted_digits`": digits.changed({"data.source": "shifted_digits"}),
        "`digits`, dense, 60 epochs": digits.changed({"training.epochs": 60}),
    }


if __name__ == "__main__":
    print("| Network |", " | ".join(map(str.capitalize, HANDS)), "|\n" + "|---" * (1 + len(HANDS)) + "|")
    for title, experiment in readers().items():
        run = Run(experiment)
        run.train()
        print(f"| {title} |", " | ".join(f"{share_read_right(run, hand):.0%}" for hand in HANDS), "|")
