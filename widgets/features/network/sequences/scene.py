"""The scene of a network on sequences: its sentence, and which layout suits what is in focus."""

from PySide6.QtCore import QRectF

from simulator.analysis.unrolling import sentences
from simulator.layers.tape import INPUTS
from simulator.layers.wiring import UnitGroup
from simulator.model.sequence_structure import attention_of, first_to_show
from widgets.features.network.diagram.scene_builder import sentence_for
from widgets.features.network.sequences.chain import ChainLayout
from widgets.features.network.sequences.shown_sequence import ShownSequence, Spot
from widgets.features.network.sequences.unrolled import UnrolledLayout
from widgets.features.network.tensors.pages import Pages
from widgets.features.network.tensors.parts import DiagramPart
from widgets.features.network.tensors.shown_pass import ShownPass


class SequenceScene:
    """Follows the cursor or the selection, whichever moved last."""

    def __init__(self, shown: ShownPass) -> None:
        self.shown = shown
        self.sequence = ShownSequence(shown)
        self.sentence = self._of_selection() or self._of_cursor() or sentence_for(shown.view_state)

    def arrange(self, room: QRectF, pages: Pages) -> list[DiagramPart]:
        sequence = self.sequence
        spot = pages.latest("spot", sequence.cursor, sequence.selected)
        detail = self._detail(spot)
        if unrolled := sequence.unrolled.get(detail.layer):
            return UnrolledLayout(sequence, unrolled, spot, room, pages).parts
        return ChainLayout(sequence, detail, spot, room, pages).parts

    def _detail(self, spot: Spot | None) -> UnitGroup:
        """The group to lay the diagram out around. A plain neighbour of attention does not displace it."""
        sequence, network = self.sequence, self.shown.network
        if spot is None or spot.layer == INPUTS:
            return first_to_show(network)
        group = sequence.group_at(spot)
        if group is sequence.output and spot.layer - 1 in sequence.unrolled:
            return network.wiring.group(spot.layer - 1)
        if len(network.wiring.groups_of(spot.layer)) > 1:
            return group
        beside = spot.layer - 1 if group is sequence.output else spot.layer + 1
        return next(iter(attention_of(network, beside)), group)

    def _of_selection(self) -> str:
        """Of a selected weight whose shares are all known, or between updates of where attention goes."""
        shown, sequence = self.shown, self.sequence
        shares = sequence.shares
        if shares and shares.known.all() and shown.example and shown.place.phase != "update":
            return sentences.shares_sentence(shares.values, f"row {shown.example.rows[0] + 1}")
        if not shown.view_state.shows_whole_pass:
            return ""
        spot = sequence.selected
        detail = self._detail(spot)
        cell = spot.cell if spot and sequence.group_at(spot) is detail else None
        return sentences.attention_sentence(sequence.reading, detail, cell, sequence.step_at(spot))

    def _of_cursor(self) -> str:
        shown, sequence = self.shown, self.sequence
        spot, phase = sequence.cursor, shown.place.phase
        if phase == "forward" or shown.example is None or shown.view_state.playing_fast:
            group = sequence.group_at(spot) if spot else sequence.output
            return sentences.forward_sentence(sequence.reading, group, spot.cell if spot else None)
        if phase == "backward" and spot:
            sign = shown.view_state.snapshot.notation.sign
            return sentences.backward_sentence(sequence.reading, sequence.group_at(spot), spot.cell, sign)
        return ""
