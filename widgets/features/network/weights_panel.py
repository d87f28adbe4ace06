"""One block's weights, gradients or last changes, as a table."""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from simulator.base.arrays import Integers
from simulator.base.round_numbers import reach
from simulator.layers.tape import Block, label_at
from simulator.model.architecture import PARAMETER_WORDS, Architecture
from simulator.model.model import Model
from widgets.controls import Button, Caption, Choice, column, row
from widgets.controls.shading import ColourBar, Scale
from widgets.controls.stacking import Stacking
from widgets.features.network.quantities import QUANTITIES, QUANTITY_NAMES, Quantity, quantity_of
from widgets.features.network.weight_table import BlockSheet, WeightTable
from widgets.panel import Panel
from widgets.session.session import Session
from widgets.session.view_state import ViewState

COMPETITIVE = -1  # in place of the number of one of the network's pages


@dataclass(frozen=True, slots=True)
class _BlockPage:
    """One table: a block, then any blocks after it that have one number for each of the same units."""

    title: str
    blocks: tuple[Block, ...]

    @property
    def indices(self) -> range:
        return range(self.blocks[0].start, self.blocks[-1].place.stop)


@lru_cache(maxsize=1)
def _pages(network: Architecture) -> list[_BlockPage]:
    """The tables that a network's parameters are shown in. A dense layer has one."""
    pages: list[_BlockPage] = []
    for layer in network.layers:
        own: list[_BlockPage] = []
        for block in (each for each in layer.blocks.values() if each.learns):
            if (
                own
                and block.shape == own[-1].blocks[0].shape[-1:]
                and _share_units(network, own[-1].blocks[0], block)
            ):
                own[-1] = replace(own[-1], blocks=(*own[-1].blocks, block))
            else:
                own.append(_BlockPage(f"{layer.name}: {block.name}", (block,)))
        pages += [replace(own[0], title=layer.name)] if len(own) == 1 else own
    return pages


def _share_units(network: Architecture, one: Block, other: Block) -> bool:
    return network.target_name(one, 0) == network.target_name(other, 0)


def _titles(model: Model) -> dict[int, str]:
    pages = _pages(model.architecture) if model.architecture else []
    titles = {number: page.title for number, page in enumerate(pages)}
    return titles | ({COMPETITIVE: "Competitive"} if model.unit_count else {})


def _row_names(network: Architecture, block: Block) -> list[str]:
    if block.kind != "weights":
        return [(block.title or PARAMETER_WORDS[block.kind]) + network.block_label(block)]
    if block.row_labels:
        return [label_at(block.row_labels, source) for source in range(block.shape[0])]
    if all(use.inputs["x"] is network.tape.x for use, _ in network.tape.uses_of(block)) and network.is_flat:
        return list(network.input_names)
    return [f"from {source + 1}" for source in range(block.shape[0])]


@lru_cache(maxsize=1)
def _grid(model: Model, number: int) -> tuple[tuple[str, ...], Integers]:
    """The names of a page's rows, and each cell's index in the values."""
    if number == COMPETITIVE:
        indices = np.arange(model.unit_slice.start, model.unit_slice.stop).reshape(model.unit_count, -1).T
        return model.preprocessing.names[: len(indices)], indices
    page = _pages(model.network)[number]
    names = tuple(name for block in page.blocks for name in _row_names(model.network, block))
    return names, np.arange(page.indices.start, page.indices.stop).reshape(len(names), -1)


@lru_cache(maxsize=1)
def _column_names(model: Model, number: int, count: int) -> tuple[str, ...]:
    labels = () if number == COMPETITIVE else _pages(model.network)[number].blocks[0].column_labels
    return tuple(label_at(labels, unit) if labels else f"unit {unit + 1}" for unit in range(count))


def _page_holding(model: Model, index: int) -> int:
    if index >= model.unit_slice.start:
        return COMPETITIVE
    return next(number for number, page in enumerate(_pages(model.network)) if index in page.indices)


class WeightsPanel(Panel):
    """The weight table, with a choice of block and of quantity."""

    name = "weights"
    interval = 0.1

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._page = 0
        self._selected = session.selection.parameter  # as last drawn
        self._quantity: Quantity = "weights"
        self.table = WeightTable(session)
        self.colour_bar = ColourBar()
        self.layer = Choice("Layer", on_choice=self._choose, role="quiet")
        self.quantity = Choice("What the table shows", QUANTITIES, self._choose, role="quiet")
        self.hint = Caption()
        copy = Button(
            "Copy",
            lambda: self.table.copy(everything=True),
            role="quiet",
            tip="Copy this table, to every digit",
        )
        self.setLayout(
            column(
                Stacking(row(self.layer, self.quantity, copy), self.hint),
                row(self.table, self.colour_bar),
                spacing=2,
            )
        )

    def _choose(self, _: object) -> None:
        self._page = self.layer.value
        self._quantity = self.quantity.value
        self.refresh()

    def prepare(self, view_state: ViewState) -> BlockSheet:
        model, selected = view_state.model, view_state.selection.parameter
        titles = _titles(model)
        page = self._page if self._page in titles else next(iter(titles))
        if selected is not None and selected != self._selected:  # turn to the page of a new selection
            page = _page_holding(model, selected)
        quantity = "weights" if page == COMPETITIVE and self._quantity == "gradients" else self._quantity
        rows, indices = _grid(model, page)
        columns = _column_names(model, page, indices.shape[1])
        transposed = view_state.snapshot.notation.transposed
        if transposed:
            rows, columns = columns, rows
            indices = indices.T
        group = (
            None if page == COMPETITIVE else model.network.target_group(_pages(model.network)[page].blocks[0])
        )
        numbers = quantity_of(view_state.snapshot, quantity)[indices]
        scale = Scale.signed(reach(numbers), strength=0.8)
        return BlockSheet(
            model,
            page,
            group,
            quantity,
            transposed,
            rows,
            columns,
            indices,
            numbers,
            scale,
            scale.pixels(numbers),
        )

    def draw(self, view_state: ViewState, prepared: BlockSheet) -> None:
        if view_state.selection.parameter != self._selected:
            self._page = prepared.page
            self._selected = view_state.selection.parameter
        self.layer.offer([(name, index) for index, name in _titles(view_state.model).items()])
        self.layer.show_value(prepared.page)
        self.quantity.show_value(prepared.quantity)
        frozen = "* frozen. " if view_state.model.settings.value("network.frozen") else ""
        minus = "−" if view_state.snapshot.notation.sign < 0 else ""
        page_is_flat = prepared.page == COMPETITIVE or view_state.model.network.is_flat
        hints = {
            "weights": "Select a cell, then type, paste or scroll.",
            "gradients": f"Each row of the batch gives a weight {minus}δ × its input"
            + ("." if page_is_flat else ", summed over its uses."),
        }
        self.hint.setText(frozen + hints.get(prepared.quantity, ""))
        self.table.show_sheet(prepared, self.session.selection.parameter)
        self.colour_bar.show_scale(prepared.scale, QUANTITY_NAMES[prepared.quantity].split()[-1])
