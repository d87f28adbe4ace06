import numpy as np
import pytest
from numpy.testing import assert_allclose

from simulator.model.evaluation import predict


def flat(layers):
    return np.concatenate([np.append(layer["weights"], layer["biases"]) for layer in layers])


def xor_run(start, case):
    network = {
        "hidden": [len(case["start"][0]["biases"])],
        "activation": case["activation"],
        "start": case["start"],
    }
    training = {"learning_rate": case.get("learning_rate", 1.0)}
    return start(data={"source": "xor"}, network=network, training=training)


def test_descent_on_a_line_crawls_converges_zigzags_and_diverges(start, reference):
    case = reference("line_descent")
    network = {"hidden": [], "start": [{"weights": [[case["start"]["w"]]], "biases": [case["start"]["b"]]}]}
    for expected in case["runs"]:
        training = {"learning_rate": expected["learning_rate"]}
        run = start(data={"x": case["x"], "y": case["y"]}, network=network, training=training)
        run.train(case["updates"])
        assert_allclose(run.parameters, [expected["w"], expected["b"]], rtol=1e-9)
        assert run.metrics()["train_loss"] == pytest.approx(expected["loss"], rel=1e-9)


@pytest.mark.parametrize("name", ["xor_sigmoid", "xor_tanh"])
def test_xor_follows_its_reference_to_the_end(start, reference, name):
    case = reference(name)
    run = xor_run(start, case)
    for update, loss in case["loss_after_updates"].items():
        run.seek(int(update))
        assert run.metrics()["train_loss"] == pytest.approx(loss, abs=1e-8)
    run.seek(case["epochs"])
    assert_allclose(run.parameters, flat(case["end"]), atol=1e-8, rtol=0)
    assert_allclose(predict(run.model, run.values, run.x_train)[:, 0], case["outputs"], atol=1e-8, rtol=0)


def test_xor_gradients(start, reference):
    case = reference("xor_gradients")
    assert_allclose(
        xor_run(start, case).snapshot().trace.gradient, flat(case["gradients"]), atol=1e-14, rtol=0
    )


def test_sixty_noisy_points_are_overfitted(start, reference):
    case = reference("moons")
    expected = case["overfit"]
    run = start(
        data={"x": case["x"], "y": case["y"], "held_out_rows": range(60, 1060)},
        network={"hidden": [64, 64], "start": case["start"]["64"]},
        training={"optimizer": "adam", "learning_rate": 0.01, "epochs": expected["epochs"]},
    )
    run.train()
    assert run.metrics()["train_accuracy"] == 1
    assert run.metrics()["held_out_accuracy"] == pytest.approx(expected["held_out_accuracy"], abs=0.015)
    curve, lowest = run.history.metrics["held_out_loss"], run.history.lowest("held_out_loss")
    assert run.history.updates[lowest] == expected["lowest_after_updates"]
    assert curve[lowest] == pytest.approx(expected["lowest_held_out_loss"], abs=1e-6)
    for update, loss in expected["held_out_loss_after_updates"].items():
        assert curve[int(update)] == pytest.approx(loss, abs=1e-6)


def test_one_competitive_pass_starves_a_unit(start, reference):
    case = reference("competitive_one_pass")
    layer = {"start": case["start"], "learning_rate": case["learning_rate"]}
    run = start(data={"x": case["x"]}, competitive=layer, training={"shuffle": False})
    run.train(1)
    assert run.update == 450
    assert_allclose(run.parameters, np.ravel(case["end"]), atol=1e-12, rtol=0)
    assert run.snapshot().state.wins.tolist() == case["wins"]
    distances = np.square(np.array(case["x"])[:, None] - case["end"]).sum(axis=2)
    assert run.metrics() == {"quantization_error": pytest.approx(distances.min(axis=1).mean())}


def test_breast_cancer_is_learnt_as_well_as_scikit_learn_learns_it(start):
    scores = []
    for seed in range(5):
        network = {"hidden": [32, 16], "activation": "relu"}
        run = start(
            seed=seed, data={"source": "breast_cancer"}, network=network, training={"optimizer": "adam"}
        )
        run.train()
        scores.append(run.metrics()["held_out_accuracy"])
    assert np.mean(scores) >= 0.955
