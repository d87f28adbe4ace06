"""A filter at one place of its input: z = b + Σ wᵤᵥ xᵢ₊ᵤ,ⱼ₊ᵥ, over the channels too."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from simulator.analysis.inspector import derivations
from simulator.analysis.inspector.arithmetic import (
    NumberGrid,
    Phrase,
    Picture,
    Step,
    Subject,
    Term,
    abridged_sum,
    equation,
    summed,
)
from simulator.analysis.inspector.operations.affine import weight_index
from simulator.analysis.inspector.operations.sliding import SlidingWording
from simulator.base.arrays import Floats, Integers
from simulator.base.wording import counted
from simulator.layers.tape import INPUTS, Block
from simulator.layers.window import PADDING
from simulator.model.architecture import Parameter


class ConvolutionWording(SlidingWording):
    """Words a convolution, with its patch and its filter as grids."""

    @property
    def title(self) -> str:
        return "a convolution"

    @property
    def block(self) -> Block:
        return self.operation.blocks["weights"]

    def forward(self, cell: int) -> list[Step]:
        reader = self.reader
        unit, row, column = self.place_of(self.out, cell)
        covered = self.covered(row, column)
        patches, weights = self._patches(covered), self._filters[..., unit]

        def term(source: int) -> Term:
            channel, u, v = np.unravel_index(source, patches.shape)
            name, link = "on the padding", None
            if covered[u, v] != PADDING:
                at = int(channel * self.map_size + covered[u, v])
                name, link = f"from {reader.unit_name(self.x, at)}", reader.link(self.x, at)
            return Term(r"w \, x", name, weights[channel, u, v], patches[channel, u, v], link)

        def pair(channel: int) -> tuple[NumberGrid, NumberGrid]:
            only = len(patches) == 1
            patch = self.patch(channel, covered)
            first = weight_index(self.block, channel * covered.size, unit)
            indices = first + self.out.units * np.arange(covered.size).reshape(covered.shape)
            return patch, NumberGrid(
                "filter" if only else "its weights",
                weights[channel],
                source=lambda u, v: Subject(parameter=int(indices[u, v])),
            )

        products = patches * weights
        total = abridged_sum(products.ravel(), term, reader.most_terms, "products")
        over = "c,u,v" if len(patches) > 1 else "u,v"
        phrases = [Phrase(rf"\Sigma_{{{over}}} \, w_{{{over}}} \, {self._under_the_filter}", total)]
        picture = self._pairs(products, pair, "channel" if self.x.layer == INPUTS else "map")
        if biases := self.operation.blocks.get("biases"):
            bias = reader.parameter(biases, "bias", unit)
            phrases.append(Phrase.of(bias))
            picture += ("+", replace(bias, source=Subject(parameter=biases.start + unit)))
        sentence = (
            f"Filter {unit + 1} at row {row + 1}, column {column + 1}: multiply cell by cell, and add up."
        )
        if (covered == PADDING).any():
            sentence += " Padding is 0."
        result = reader.term(self.out, cell)
        step = equation("forward", sentence, result, summed(phrases), derivations.CONVOLUTION)
        return [replace(step, picture=(*picture, "="))]

    def gathering(self, role: str, cell: int) -> tuple[str, derivations.Derivation]:
        sentence = "The error of each place that covered it, times the weight that met it."
        return sentence, derivations.CONVOLUTION_ERROR

    def share(self, role: str, cell: int) -> Phrase:
        reader = self.reader
        channel, row, column = self.place_of(self.x, cell)
        places = self.covering(row, column)
        reached = places != PADDING
        if not reached.any():
            return self.left_out("filter")
        errors = reader.error_row(self.out).reshape(self.out.units, -1)[:, places] * reached
        weights = self._filters[channel].transpose(2, 0, 1)  # (filters, height, width), as the errors are
        met, met_errors = weights[:, reached], errors[:, reached]

        def term(path: int) -> Term:
            unit, place = divmod(path, met.shape[1])
            at = int(unit * self.places + places[reached][place])
            name = f"to {reader.unit_name(self.out, at)}"
            return Term(
                r"w \, \delta", name, met[unit, place], met_errors[unit, place], reader.link(self.out, at)
            )

        def pair(unit: int) -> tuple[NumberGrid, NumberGrid]:
            return (
                NumberGrid(f"errors in map {unit + 1}", errors[unit], absent=~reached),
                NumberGrid("weights that met it", weights[unit], absent=~reached),
            )

        total = abridged_sum((met * met_errors).ravel(), term, reader.most_terms, "paths")
        picture = (*self._pairs(errors * weights, pair, "filter"), "=")
        return Phrase(r"\Sigma_{k,u,v} \, w_{k,u,v} \, \delta_{k,u,v}", total, picture)

    def leading_parameter(self, cell: int) -> int:
        """The middle weight of the filter, in the channel that has most under it."""
        unit, row, column = self.place_of(self.out, cell)
        patches = self._patches(self.covered(row, column))
        _, height, width = patches.shape
        channel = int(np.abs(patches).sum(axis=(1, 2)).argmax())
        return weight_index(self.block, (channel * height + height // 2) * width + width // 2, unit)

    def multipliers(self, role: str, parameter: Parameter) -> Floats:
        if parameter.source is None:
            return super().multipliers(role, parameter)
        channel, met = self._met_by(parameter.source)
        inputs: Floats = self.reader.values_at(self.x, channel * self.map_size + np.maximum(met, 0))
        return np.where(met == PADDING, 0.0, inputs)

    def multiplier(self, role: str, parameter: Parameter, cell: int) -> Term:
        if parameter.source is None:
            return super().multiplier(role, parameter, cell)
        channel, met = self._met_by(parameter.source)
        under = int(met[cell % self.places])
        if under == PADDING:
            return Term("x", "padding", 0.0)
        at = channel * self.map_size + under
        return replace(self.reader.term(self.x, at), symbol="x", name=self.reader.unit_name(self.x, at))

    def multiplier_grid(self, role: str, parameter: Parameter) -> NumberGrid | None:
        if parameter.source is None:
            return None
        shape = self.out.shape[1:]
        inputs = self.multipliers(role, parameter)[self.reader.slot].reshape(shape)
        on_padding = self._met_by(parameter.source)[1].reshape(shape) == PADDING
        name = f"{'pixels' if self.x.layer == INPUTS else 'inputs'} that it met"
        return NumberGrid(name, inputs, absent=on_padding, shades=self.shades)

    @cached_property
    def _filters(self) -> Floats:
        """(channels, height, width, filters)"""
        window = self.window
        shape = (self.x.units, window.window_height, window.window_width, self.out.units)
        return self.block.of(self.reader.values).reshape(shape)

    @property
    def _under_the_filter(self) -> str:
        """The symbol of the input that the weight at u, v meets. They count from 0."""
        stride = "" if self.window.stride == 1 else self.window.stride
        back = f"-{self.window.padding}" if self.window.padding else ""
        channel = "c," if self.x.units > 1 else ""
        return rf"x_{{{channel}{stride}i+u{back}, \, {stride}j+v{back}}}"

    def _patches(self, covered: Integers) -> Floats:
        """(channels, height, width): what a filter covers, with zeros for the padding."""
        return np.where(
            covered == PADDING, 0.0, self.reader.row(self.x).reshape(self.x.units, -1)[:, covered]
        )

    def _met_by(self, source: int) -> tuple[int, Integers]:
        """The channel of one of a filter's weights, and the cell of that map that it meets at each place."""
        channel, u, v = map(int, np.unravel_index(source, self._filters.shape[:3]))
        rows, columns = np.indices(self.out.shape[1:])
        top, left = self.window.corner(0, 0)
        stride = self.window.stride
        return channel, self.cells_at(rows * stride + top + u, columns * stride + left + v).ravel()

    def _pairs(self, products: Floats, pair: Callable[[int], Sequence[NumberGrid]], noun: str) -> Picture:
        """A pair of grids for each of the channels that count most, and one number for all the others."""
        totals = products.sum(axis=(1, 2))
        room = max(1, (3 * self.reader.most_terms - 2) // (2 * products.shape[2]))  # a term is 3 cells wide
        shown = np.sort(np.argsort(-np.abs(totals), kind="stable")[:room])
        picture: Picture = ()
        for each in shown.tolist():
            first, second = pair(each)
            picture += ("+", first, "×", second)
        if len(rest := np.delete(totals, shown)):
            picture += ("+", Term(r"\Sigma \cdots", counted(len(rest), f"other {noun}"), rest.sum()))
        return picture[1:]
