"""What the classes of a small table are aimed at, and what the summary says of that."""

import pytest

from simulator.model.descriptions import data_summary


def gate(no):
    return f"a,b,t\n0,0,{no}\n0,1,{no}\n1,0,{no}\n1,1,1\n"


@pytest.mark.parametrize(
    ("written", "output", "loss", "aimed_at"),
    [
        (-1, "auto", "auto", -1),
        (-1, "sign", "auto", -1),
        (0, "tanh", "auto", 0),
        (0, "auto", "auto", 0),
        (0, "auto", "hinge", -1),
        (-1, "sigmoid", "auto", 0),
        (-1, "softmax", "auto", 0),
        (-1, "step", "auto", 0),
        (-1, "linear", "auto", 0),
        (-1, "auto", "cross_entropy", 0),
    ],
)
def test_a_class_is_aimed_at_as_typed_or_the_summary_says_otherwise(
    start, text_file, written, output, loss, aimed_at
):
    data = {"source": text_file(gate(written))}
    model = start(data=data, network={"output": output}, training={"loss": loss}).model
    assert model.network.loss.no == aimed_at
    assert ("target" in data_summary(model)) == (aimed_at != written)


def test_the_summary_names_several_targets_and_their_coding(start, text_file):
    data = {"source": text_file("a,b,p,q\n0,0,0,0\n0,1,0,1\n1,0,0,1\n1,1,1,1\n"), "target": ["p", "q"]}
    summary = data_summary(start(data=data, training={"loss": "hinge"}).model)
    assert summary.startswith('Predicts "p" and "q". Classes as targets: "0" → −1 and "1" → 1.')


def test_several_signed_targets_need_not_each_show_both_signs(start, text_file):
    model = start(data={"source": text_file("a,b,p,q\n0.5,2,-1,1\n"), "target": ["p", "q"]}).model
    assert (model.network.loss.no, model.train.y.tolist()) == (-1, [[0, 1]])
