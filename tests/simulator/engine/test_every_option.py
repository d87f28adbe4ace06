"""Random networks over every option, beside PyTorch's own losses, optimizers, schedulers and clipping."""

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from torch.nn import functional
from torch.optim import lr_scheduler

from simulator import check_gradients
from simulator.layers.activation import NAMED_ACTIVATIONS
from tests.sampling import how_many

ROWS, EPOCHS = 12, 7
FORMULAS = ("sin(x)", "x * sigmoid(x)", "max(0.1x, x) - 0.2", "log(1 + e^x)", "x / (1 + abs(x))", "exp(-x^2)")
OBJECTIVES = [  # loss, output, kind of targets
    *(("cross_entropy", "sigmoid", kind) for kind in ("two", "pair", "three", "flags", "shares")),
    *(("cross_entropy", "softmax", kind) for kind in ("two", "three", "one_hot")),
    *(("squared_error", "linear", kind) for kind in ("number", "numbers", "inputs", "signs")),
    *(("half_squared_error", "sigmoid", kind) for kind in ("pair", "flags", "shares")),
    *(("squared_error", "tanh", kind) for kind in ("signed", "signs", "three", "shares")),
    *(("perceptron", "step", kind) for kind in ("two", "three", "flags")),
    *(("perceptron", "sign", kind) for kind in ("signed", "signs", "two")),
    *(("hinge", "linear", kind) for kind in ("signed", "three", "flags")),
    ("hinge", "sign", "signed"),
]
OPTIMIZERS = {
    "sgd": torch.optim.SGD,
    "momentum": torch.optim.SGD,
    "rmsprop": torch.optim.RMSprop,
    "adam": torch.optim.Adam,
    "adamw": torch.optim.AdamW,
}
SCHEDULERS = {
    "constant": lambda optimizer: lr_scheduler.ConstantLR(optimizer, 1.0),
    "step": lambda optimizer: lr_scheduler.StepLR(optimizer, EPOCHS, 0.6),
    "exponential": lambda optimizer: lr_scheduler.ExponentialLR(optimizer, 0.6 ** (1 / EPOCHS)),
    "inverse": lambda optimizer: lr_scheduler.LambdaLR(optimizer, lambda e: 1 / (1 + e * 2 / 3 / EPOCHS)),
    "linear": lambda optimizer: lr_scheduler.LinearLR(optimizer, 1.0, 0.0, 60),
    "cosine": lambda optimizer: lr_scheduler.CosineAnnealingLR(optimizer, 60),
}


def targets(kind, x, random, signed):
    """The `[data]` keys for a kind of targets, and the matrix that the outputs should aim at."""
    two, three = np.arange(ROWS) % 2, np.arange(ROWS) % 3
    flags = random.integers(0, 2, (ROWS, 3))
    numbers, shares = random.normal(size=(ROWS, 2)), random.uniform(size=(ROWS, 2))
    given, wanted = {
        "two": (two, two[:, None]),
        "pair": (two, np.eye(2)[two]),
        "three": (three, np.eye(3)[three]),
        "one_hot": (np.eye(3)[three], np.eye(3)[three]),
        "flags": (flags, flags),
        "signed": (2 * two - 1, 2 * two[:, None] - 1),
        "signs": (2 * flags - 1, 2 * flags - 1),
        "number": (numbers[:, 0], numbers[:, :1]),
        "numbers": (numbers, numbers),
        "shares": (shares, shares),
        "inputs": (None, x),
    }[kind]
    if signed and kind in ("two", "three", "flags"):
        wanted = 2 * wanted - 1
    return {"task": "autoencoder"} if given is None else {"y": given.tolist()}, torch.tensor(wanted * 1.0)


def batch_loss(loss, output, reduction, z, t):
    if output == "softmax":
        return functional.cross_entropy(z, t, reduction="sum" if reduction == "sum" else "mean")
    if loss == "cross_entropy":
        each = functional.binary_cross_entropy_with_logits(z, t, reduction="none")
    elif loss == "hinge":
        each = functional.margin_ranking_loss(z, torch.zeros_like(z), t, margin=1, reduction="none")
    elif loss == "perceptron":
        each = (torch.where(z > 0, 1.0, -1.0 if output == "sign" else 0.0) - t) * z
    else:
        each = functional.mse_loss(getattr(torch, output, torch.clone)(z), t, reduction="none")
        each = each / 2 if loss == "half_squared_error" else each
    if reduction == "sum":
        return each.sum()
    return each.sum(1).mean() if reduction == "row_mean" or loss == "perceptron" else each.mean()


def random_case(seed, loss, output, kind):
    """An experiment's sections, and the matrix of its targets."""
    random = np.random.default_rng(seed)

    def pick(*options):
        return options[random.integers(len(options))]

    def layer():
        own = {"activation": pick(*NAMED_ACTIVATIONS, *FORMULAS), "bias": pick(True, False)}
        own |= {"dropout": pick(0.0, 0.25), "init": "pytorch"}
        if pick(True, False, False):  # rounding alone gives a bias before batch norm a gradient
            own |= {"batch_norm": True, "bias": False, "activation": pick("tanh", "sin(x)", "gelu")}
        return pick(4, {"units": pick(4, 9), **own})

    x = random.normal(size=(ROWS, 3))
    kind = "pair" if (output, kind) == ("softmax", "two") else kind
    data, t = targets(kind, x, random, signed=output in ("sign", "tanh") or loss == "hinge")
    network = {"hidden": [layer() for _ in range(pick(0, 1, 2, 3))], "activation": pick("tanh", *FORMULAS)}
    network |= {
        "output": output,
        "init": "pytorch",
        "residual": pick(True, False),
        "one_per_class": kind == "pair",
    }
    schedule = pick(*SCHEDULERS)
    training = {
        "loss": loss,
        "optimizer": pick(*OPTIMIZERS),
        "learning_rate": 0.002,
        "batch_size": pick(4, "full"),
        "reduction": pick("mean", "row_mean", "sum"),
        "weight_decay": pick(0.01, 0.1),
        "decay_biases": pick(True, False),
        "learn_biases": pick(True, True, False),
        "nesterov": pick(True, False),
        "clip": pick("none", 0.1, 1.0),
        "schedule": schedule,
        "schedule_epochs": 60 if schedule in ("linear", "cosine") else EPOCHS,
        "schedule_factor": 0.6,
    }
    return {"seed": seed, "data": {"x": x.tolist(), **data}, "network": network, "training": training}, t


def torch_optimizer(network, training):
    for module in network.modules():
        if isinstance(module, torch.nn.Linear) and module.bias is not None:
            module.bias.requires_grad_(training["learn_biases"])
    weights = [each for each in network.parameters() if each.ndim == 2]
    others = [each for each in network.parameters() if each.ndim == 1]
    groups = [{"params": weights}, {"params": others}]
    if not training["decay_biases"]:
        groups[1]["weight_decay"] = 0
    options = {"lr": training["learning_rate"], "weight_decay": training["weight_decay"]}
    if training["optimizer"] == "momentum" or (training["optimizer"] == "sgd" and training["nesterov"]):
        options |= {"momentum": 0.9, "nesterov": training["nesterov"]}
    return OPTIMIZERS[training["optimizer"]](groups, **options)


@pytest.mark.parametrize("draw", range(how_many(2, 5)))
@pytest.mark.parametrize("objective", OBJECTIVES, ids="-".join)
def test_fifty_updates_equal_pytorch(start, objective, draw):
    sections, t = random_case(100 * OBJECTIVES.index(objective) + draw, *objective)
    run, training = start(**sections), sections["training"]
    network, masks = run.to_torch().train(), []
    for module in network.modules():
        if isinstance(module, torch.nn.Dropout):
            module.eval().register_forward_hook(lambda each, _, a: a * masks.pop(0) / (1 - each.p))
    optimizer = torch_optimizer(network, training)
    scheduler = SCHEDULERS[training["schedule"]](optimizer)
    x = torch.tensor(run.x_train)
    for _ in range(50):
        trace = run.snapshot().trace
        dropping = [layer.index for layer in run.model.network.layers if layer.dropout]
        masks += [torch.tensor(trace.workspace.plane(index, "keep") > 0) for index in dropping]
        optimizer.zero_grad()
        loss = batch_loss(*objective[:2], training["reduction"], network(x[trace.batch]), t[trace.batch])
        loss.backward()
        assert trace.batch_loss == pytest.approx(loss.item(), abs=1e-9)
        assert trace.rate == pytest.approx(scheduler.get_last_lr()[0], rel=1e-12)
        if training["clip"] != "none":
            norm = torch.nn.utils.clip_grad_norm_(network.parameters(), training["clip"])
            assert trace.gradient_norm == pytest.approx(norm.item(), abs=1e-9)
        optimizer.step()
        epoch = run.epoch
        run.step("batch")
        if run.epoch > epoch:
            scheduler.step()
    expected = np.concatenate([each.detach().numpy().T.ravel() for each in network.parameters()])
    assert_allclose(run.parameters, expected, atol=1e-9, rtol=0)


@pytest.mark.parametrize("objective", OBJECTIVES, ids="-".join)
def test_it_passes_the_gradient_check_rewinds_and_saves(start, objective, tmp_path):
    run = start(**random_case(OBJECTIVES.index(objective), *objective)[0])
    if not run.snapshot().trace.gradient.any():  # a perceptron may get one batch right
        run.step("batch")
    check = check_gradients(run.snapshot())
    assert check.passed, check.verdict
    assert not check.autograd_problem
    run.seek(30)
    values, metrics = run.values, run.metrics()
    run.seek(5)
    run.save(tmp_path / "run.bprun")
    opened = type(run).open(tmp_path / "run.bprun")
    opened.seek(30)
    assert opened.experiment == run.experiment
    assert np.array_equal(opened.values, values)
    assert opened.metrics() == metrics
