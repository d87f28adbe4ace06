"""Turns pen strokes into a picture like the training ones: of their size, place, stroke weight and colours.

A network reads a drawing only if it is framed as its data is, and every data set frames in its own way.
Lengths are in pixels of the data, and pairs are (down, across).
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from simulator.base.arrays import Floats
from simulator.layers.input_spec import ImageShape
from simulator.model.model import Model

Strokes = Sequence[Sequence[tuple[float, float]]]  # each stroke's (x, y) points, in any unit; y runs down

_SAMPLED_PICTURES = 200
_FINE_GRID = 96  # strokes are drawn on about this many cells a side, and then averaged down to pixels
_FAINTEST_INK = 0.2  # anything fainter is taken for the grain of the paper
_MOST_STRETCH = 1.5  # of a narrow drawing towards the data's shape, so that a 1 stays a line
_RING = [[(math.cos(turn), math.sin(turn)) for turn in np.linspace(0, 2 * math.pi, 25)]]


@dataclass(frozen=True, slots=True, eq=False)
class Framing:
    """How the figure lies in a data set's pictures."""

    shape: ImageShape
    paper: Floats  # (channels,) in the data's own units
    ink: Floats
    longer_side: float  # of the box around a typical figure
    sides: Floats  # (2, 2): the least sides that are usual for that box, and the greatest
    by_mass: bool  # figures are centred by their centre of mass, and not by their box
    centre: Floats
    pen_width: float
    has_plain_paper: bool  # photographs have none, and no drawing is like them

    @classmethod
    def of(cls, model: Model) -> Self:
        """Measure a sample of the training pictures."""
        assert model.dataset.image_shape
        scaling = model.preprocessing
        rows = model.train.sample(_SAMPLED_PICTURES).x[:, : scaling.base_inputs]
        return cls.measured(scaling.inputs_in_data_units(rows).reshape(-1, *model.dataset.image_shape))

    @classmethod
    def measured(cls, pictures: Floats) -> Self:
        """Measure (pictures, channels, height, width)."""
        _, channels, height, width = pictures.shape
        papers, inks, coverage = _separate(pictures)
        on_light = papers.sum(axis=1) > inks.sum(axis=1)
        usual = on_light == (on_light.mean() > 0.5)
        starts, ends = _boxes(coverage)
        box_centres = (starts + ends) / 2
        mass_centres = _centres_of_mass(coverage)
        by_mass = bool(mass_centres.var(axis=0).sum() < box_centres.var(axis=0).sum())
        framing = cls(
            shape=(channels, height, width),
            paper=np.median(papers[usual], axis=0),
            ink=np.median(inks[usual], axis=0),
            longer_side=float(np.median((ends - starts).max(axis=1))),
            sides=np.quantile(ends - starts, [0.25, 0.9], axis=0),
            by_mass=by_mass,
            centre=np.median(mass_centres if by_mass else box_centres, axis=0),
            pen_width=1.0,
            has_plain_paper=bool(np.mean(_border(coverage) == 0) > 0.6),
        )
        return framing._with_pen_for(float(np.median(_stroke_weights(coverage))))

    def _with_pen_for(self, weight: float) -> Self:
        """With the pen that draws a ring of this stroke weight. Coarse pixels blur both weights alike."""
        thinner, thicker = 0.5, max(0.5, self.longer_side / 3)
        for _ in range(6):
            framing = replace(self, pen_width=(thinner + thicker) / 2)
            if _stroke_weights(_without_grain(framing.coverage(_RING))[None])[0] < weight:
                thinner = framing.pen_width
            else:
                thicker = framing.pen_width
        return framing

    def picture(self, strokes: Strokes) -> Floats:
        """A drawing as (channels, height, width), in the data's own units."""
        picture: Floats = self.paper[:, None, None] + np.multiply.outer(
            self.ink - self.paper, self.coverage(strokes)
        )
        return picture

    def coverage(self, strokes: Strokes) -> Floats:
        """The share of each of the (height, width) pixels that the framed strokes cover."""
        lines = [np.array(stroke, np.float64)[:, ::-1] for stroke in strokes]
        points = np.vstack(lines)
        low, high = points.min(axis=0), points.max(axis=0)
        scale = self._scale_for(high - low)
        lines = [(line - (low + high) / 2) * scale + self.centre for line in lines]
        coverage = self._inked(lines)
        if not self.by_mass:
            return coverage
        # The shift stops where it would push ink over the edge.
        half = ((high - low) * scale + self.pen_width) / 2
        least, most = np.minimum(0, half - self.centre), np.maximum(0, self.shape[1:] - self.centre - half)
        shift = np.clip(self.centre - _centres_of_mass(coverage[None])[0], least, most)
        return self._inked([line + shift for line in lines])

    def _scale_for(self, drawn: Floats) -> Floats:
        """What each side of a drawing is multiplied by. The pen's own width counts towards the box."""
        drawn = np.maximum(drawn, 1e-9)
        in_proportion = drawn * max(0.0, self.longer_side - self.pen_width) / drawn.max()
        usual = np.clip(in_proportion, *np.maximum(0, self.sides - self.pen_width))
        scale: Floats = np.minimum(usual, _MOST_STRETCH * in_proportion) / drawn
        return scale

    def _inked(self, lines: list[Floats]) -> Floats:
        """Press a round pen at every fine cell that the lines pass through."""
        _, height, width = self.shape
        fine = math.ceil(_FINE_GRID / max(height, width))  # cells along one pixel
        path = np.vstack([_every_cell_along(line * fine) for line in lines])
        cells = np.unique(np.floor(path).astype(np.int64), axis=0)
        radius = self.pen_width * fine / 2
        offsets = np.arange(-int(radius), int(radius) + 1)
        nib = np.argwhere(np.hypot(offsets[:, None], offsets) <= radius) - int(radius)
        paper = np.zeros((height * fine + 2, width * fine + 2))  # a margin takes what falls outside
        down, across = (
            np.clip(cells[:, axis, None] + nib[:, axis] + 1, 0, paper.shape[axis] - 1) for axis in (0, 1)
        )
        paper[down, across] = 1.0
        coverage: Floats = paper[1:-1, 1:-1].reshape(height, fine, width, fine).mean(axis=(1, 3))
        return coverage


def _every_cell_along(line: Floats) -> Floats:
    """Points on a line of (points, 2), less than one apart."""
    travelled = np.append(0, np.cumsum(np.hypot(*np.diff(line, axis=0).T)))
    stops = np.linspace(0, travelled[-1], int(travelled[-1]) + 2)
    return np.column_stack([np.interp(stops, travelled, each) for each in line.T])


def _border(pictures: Floats) -> Floats:
    """The outermost pixels of (…, height, width), as (…, pixels)."""
    is_border = np.ones(pictures.shape[-2:], bool)
    is_border[1:-1, 1:-1] = False
    return pictures[..., is_border]


def _separate(pictures: Floats) -> tuple[Floats, Floats, Floats]:
    """Each picture's paper colour and ink colour, and how much of each of its pixels is ink.

    The paper is the border's median, and the ink is the colour that is furthest from it.
    """
    papers = np.median(_border(pictures), axis=-1)
    distances = np.linalg.norm(pictures - papers[:, :, None, None], axis=1)
    furthest = distances.reshape(len(pictures), -1).argmax(axis=1)
    inks = pictures.reshape(*papers.shape, -1)[np.arange(len(pictures)), :, furthest]
    contrast = distances.max(axis=(1, 2), keepdims=True)
    # A picture of one colour counts as full of ink, so that it has a box and a centre.
    coverage = np.divide(distances, contrast, out=np.ones_like(distances), where=contrast > 0)
    return papers, inks, _without_grain(coverage)


def _without_grain(coverage: Floats) -> Floats:
    return np.where(coverage < _FAINTEST_INK, 0.0, coverage)


def _boxes(coverage: Floats) -> tuple[Floats, Floats]:
    """Where each figure starts and ends, as (pictures, 2). A faint outer pixel is only partly inside."""
    starts, ends = [], []
    for other_axis in (2, 1):
        darkest = coverage.max(axis=other_axis)  # of each row, and then of each column
        each = np.arange(len(darkest))
        first = (darkest > 0).argmax(axis=1)
        last = darkest.shape[1] - 1 - (darkest[:, ::-1] > 0).argmax(axis=1)
        starts.append(first + 1 - darkest[each, first])
        ends.append(last + darkest[each, last])
    return np.column_stack(starts), np.column_stack(ends)


def _centres_of_mass(coverage: Floats) -> Floats:
    """(pictures, 2), where the middle of the first pixel is at 0.5."""
    totals = (coverage.sum(axis=2), coverage.sum(axis=1))
    return np.column_stack([each @ (np.arange(each.shape[1]) + 0.5) / each.sum(axis=1) for each in totals])


def _stroke_weights(coverage: Floats) -> Floats:
    """Each figure's area over half of its outline, which for a long stroke is its width."""
    padded = np.pad(coverage, ((0, 0), (1, 1), (1, 1)))
    outline = np.hypot(np.diff(padded, axis=1)[:, :, :-1], np.diff(padded, axis=2)[:, :-1]).sum(axis=(1, 2))
    weights: Floats = 2 * coverage.sum(axis=(1, 2)) / np.maximum(outline, 1e-9)
    return weights
