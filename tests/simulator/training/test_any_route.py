"""Whatever the route, a run is the one that goes straight through the same edits."""

import numpy as np
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

from simulator import Experiment, Run
from simulator.settings.data_section import DrawnPoint
from simulator.training import background, timeline
from simulator.training.cursor import GRAINS
from tests.sampling import how_many

BUSY = Experiment.from_dict(
    {
        "data": {"rows": 40, "held_out_rows": [0]},
        "network": {"hidden": [17, 17], "dropout": 0.1, "batch_norm": True, "residual": True},
        "training": {
            "optimizer": "adam",
            "learning_rate": 0.03,
            "batch_size": 7,
            "input_noise": 0.05,
            "early_stopping": True,
            "patience": 2,
        },
        "competitive": {"learning_rate": 0.1},
    }
)
CHANGES = [
    {"training.learning_rate": 0.003},
    {"training.batch_size": 4},
    {"training.batch_size": "full"},
    {"training.optimizer": "momentum"},
    {"training.patience": 1},
    {"network.frozen": [2]},
    {"network.frozen": [0, 1]},
    {"network.frozen": []},
    {"network.silenced": [[0, 1]]},
    {"data.erased": [0]},  # the only held-out row
    {"data.erased": list(range(20))},
    {"data.added": []},
]


class AnyRoute(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.run, self.log, self.undos, self.redos = Run(BUSY), [], [], []
        self.sealed, self.least_looks = False, 0
        self.usual = timeline.CHECKPOINT_SECONDS, background.SLOW_WORK
        timeline.CHECKPOINT_SECONDS = 0.0002

    def teardown(self):
        timeline.CHECKPOINT_SECONDS, background.SLOW_WORK = self.usual

    @initialize(slow=st.booleans())
    def choose_whether_to_train_in_the_background(self, slow):
        self.slow_work = 0 if slow else background.SLOW_WORK
        background.SLOW_WORK = self.slow_work

    @rule(grain=st.sampled_from(GRAINS), times=st.integers(1, 9))
    def step(self, grain, times):
        for _ in range(times):
            self.run.step(grain)

    @rule(grain=st.sampled_from(GRAINS))
    def step_back(self, grain):
        self.run.step_back(grain)

    @rule(update=st.integers(0, 150))
    def seek(self, update):
        self.run.seek(update)
        assert self.run.update == update

    @rule(epochs=st.integers(1, 12), seconds=st.sampled_from([0, 10]))
    def train_and_look(self, epochs, seconds):
        self.run.advance(epoch=self.run.epoch + epochs, seconds=seconds)
        snapshot, stop = self.run.snapshot(), self.run.stop
        assert snapshot.trace.finite
        if stop and stop.kind == "early":
            assert f"{snapshot.metrics['validation_loss']:.4g}" in stop.message

    def apply(self, edit):
        before = self.run.experiment, self.run.values.tolist()
        edit(self.run)
        if (self.run.experiment, self.run.values.tolist()) != before:
            self.undos, self.redos = [*self.undos, self.log], []
            self.log = [
                *(entry for entry in self.log if entry[0] <= self.run.update),
                (self.run.update, edit),
            ]

    @rule(index=st.integers(0, 2), value=st.sampled_from([-2.0, 0.5, 1.5]))
    def edit(self, index, value):
        self.apply(lambda run: run.set_values(index, value))

    @rule(changes=st.sampled_from(CHANGES))
    def change(self, changes):
        self.apply(lambda run: run.change(changes))

    @rule(part=st.sampled_from(["train", "validation", "held_out"]), label=st.sampled_from([0, 1]))
    def draw(self, part, label):
        point = DrawnPoint(
            x=(0.3, 0.2), y=label, held_out=part == "held_out", validation=part == "validation"
        )

        def add(run):
            data = run.experiment.data
            run.change_to(run.experiment.with_drawing([*data.added, point], data.erased), "Add points")

        self.apply(add)

    @rule(times=st.integers(1, 4))
    def undo(self, times):
        for _ in range(min(times, len(self.undos))):
            self.run.undo()
            self.redos.append(self.log)
            self.log = self.undos.pop()

    @rule()
    def redo(self):
        if self.redos:
            self.run.redo()
            self.undos.append(self.log)
            self.log = self.redos.pop()

    @rule(by_opening=st.booleans())
    def visit_other_rows_and_undo(self, by_opening):
        if by_opening:
            self.run.replace_with(Run(Experiment.from_dict({"data": {"source": "circles"}})), "Open")
        else:
            self.run.change({"data.source": "circles"})
        assert (self.run.sealed, self.run.looks) == (False, 0)
        self.run.undo()
        self.redos = []

    @rule()
    def seal_or_reveal(self):
        if self.sealed:
            self.run.reveal()
            self.least_looks += 1
        else:
            self.run.seal.close()
        self.sealed = not self.sealed

    @invariant()
    def keeps_the_seal_and_every_look(self):
        snapshot = self.run.snapshot()
        assert snapshot.sealed == self.sealed
        assert snapshot.looks >= self.least_looks
        self.least_looks = snapshot.looks
        if self.sealed:
            assert not [name for name in {*snapshot.metrics, *snapshot.history.metrics} if "held_out" in name]

    @invariant()
    def equals_the_straight_run(self):
        background.SLOW_WORK = self.usual[1]
        ours, straight = self.run.bookmark(), Run(BUSY)
        for update, edit in self.log:
            straight.seek(update)
            edit(straight)
        straight.seek(ours.end)
        straight.seek(self.run.update)
        theirs = straight.bookmark()
        background.SLOW_WORK = self.slow_work

        for name, array in ours.here.state.arrays.items():
            assert array.tobytes() == theirs.here.state.arrays[name].tobytes(), name
        assert ours.here.state.best.loss == theirs.here.state.best.loss
        assert ours.history.updates.tolist() == theirs.history.updates.tolist()
        np.testing.assert_equal(dict(ours.history.metrics), dict(theirs.history.metrics))
        assert np.array_equal(ours.history.samples, theirs.history.samples)
        assert {(each.update, each.label) for each in ours.edits} == {
            (each.update, each.label) for each in theirs.edits
        }

    @invariant()
    def has_a_curve_that_agrees_with_the_weights(self):
        snapshot = self.run.snapshot()
        for point in snapshot.history:
            if point["update"] == snapshot.update:
                assert {name: point[name] for name in snapshot.metrics} == snapshot.metrics


TestAnyRoute = AnyRoute.TestCase
TestAnyRoute.settings = settings(max_examples=how_many(12, 40), stateful_step_count=25)
