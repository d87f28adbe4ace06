from dataclasses import replace

import pytest
from numpy.testing import assert_array_equal

from simulator.analysis.scored_rows import RowClassifier
from simulator.model.evaluation import confusion
from tests.kinds_of_experiment import KINDS, SHAPED_KINDS


@pytest.mark.parametrize("kind", [*SHAPED_KINDS, "two yes/no outputs", "hinge"])
def test_classified_rows_give_the_confusion_matrix_of_the_present_weights(start, kind):
    run = start(**(KINDS | SHAPED_KINDS)[kind])
    classifier = RowClassifier()
    for _ in range(2):
        classified = classifier(run.snapshot(), "train", 1)
        assert_array_equal(classified.confusion, confusion(run.model, run.values, run.model.train, 1))
        assert classifier(run.snapshot(), "train", 1) is classified
        run.train(5)


def test_only_a_rough_snapshot_takes_a_sample_and_always_the_same(start):
    run = start(data={"source": "shifted_digits"})
    rough = replace(run.snapshot(), scoring_budget=1e8)
    classifier = RowClassifier()
    sample, whole = classifier(rough, "train"), classifier(run.snapshot(), "train")
    assert sample.is_sample and not whole.is_sample
    assert len(sample.rows) < len(whole.rows) == len(run.model.train)
    assert_array_equal(RowClassifier()(rough, "train").rows.rows, sample.rows.rows)
