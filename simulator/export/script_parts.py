"""The training loop of an exported script. It has only the lines that its experiment needs."""

from simulator.model.defaults import map_columns
from simulator.model.model import Model
from simulator.settings.experiment import TrainingSettings


def _block(*lines: str | tuple[object, str]) -> str:
    """A pair is lines with the condition for writing them."""
    kept = (line if isinstance(line, str) else line[1] for line in lines if isinstance(line, str) or line[0])
    return "\n".join(kept) + "\n"


def _order(model: Model) -> str:
    return f"torch.{'randperm' if model.settings.training.shuffle else 'arange'}(len(x), device=device)"


def _optimizer(training: TrainingSettings) -> str:
    adaptive = {"betas": (training.beta1, training.beta2), "eps": training.epsilon}
    name, options = {
        "adam": ("Adam", adaptive),
        "adamw": ("AdamW", adaptive),
        "rmsprop": (
            "RMSprop",
            {"alpha": training.beta2, "eps": training.epsilon, "momentum": training.momentum},
        ),
    }.get(training.optimizer, ("SGD", {"momentum": training.momentum}))
    given = {"lr": training.learning_rate, **options, "weight_decay": training.weight_decay}  # type: ignore[dict-item]
    return f"torch.optim.{name}(model.parameters(), {', '.join(f'{k}={v!r}' for k, v in given.items())})"


def _loss(model: Model) -> str:
    output, loss = model.network.layers[-1], model.settings.training.loss
    if output.activation == "softmax":
        return "    return nn.functional.cross_entropy(logits, y.long())"
    target = (
        "y[:, None]" if output.units == 1 else f"nn.functional.one_hot(y.long(), {output.units}).to(dtype)"
    )
    squared = f"nn.functional.mse_loss(logits{'.sigmoid()' * (output.activation == 'sigmoid')}, target)"
    formula = {
        "cross_entropy": "nn.functional.binary_cross_entropy_with_logits(logits, target)",
        "squared_error": squared,
        "half_squared_error": f"{squared} / 2",
        "perceptron": "(((logits > 0).to(dtype) - target) * logits).sum(1).mean()",
    }[loss]
    return f"    target = {target}\n    return {formula}"


def _predicted(model: Model) -> str:
    output = model.network.layers[-1]
    if output.units > 1:
        return "logits.argmax(1)"
    return f"(logits[:, 0] > {0.5 if output.activation == 'linear' else 0})"


def _l1(training: TrainingSettings) -> str:
    pull = f"{training.learning_rate} * {training.l1}"
    if training.optimizer in ("adam", "adamw"):
        unbiased = f'state["exp_avg_sq"] / (1 - {training.beta2} ** state["step"].item())'
        pull += f" / (({unbiased}).sqrt() + {training.epsilon})"
    else:
        pull += f" / (1 - {training.momentum})" * bool(training.momentum)
        pull += f' / (state["square_avg"].sqrt() + {training.epsilon})' * (training.optimizer == "rmsprop")
    return _block(
        "        for w in (p for p in model.parameters() if p.dim() == 2):  # L1 stops at zero",
        ("state" in pull, "            state = optimizer.state[w]"),
        f"            pull = {pull}",
        "            w.data = w.data.sign() * (w.data.abs() - pull).clamp(min=0)",
    ).rstrip()


def network_part(model: Model) -> str:
    training, frozen = model.settings.training, model.settings.value("network.frozen")
    whole, stops = model.updates_per_epoch == 1, model.stops_early
    lone_row = model.network.layers[0].normalized and 1 in (
        model.batch_size,
        len(model.train) % model.batch_size,
    )
    noise = f" + {training.input_noise} * torch.randn_like(x[batch])" * bool(training.input_noise)
    return _block(
        f"optimizer = {_optimizer(training)}",
        (
            frozen,
            'frozen = [(p, data[f"frozen {n}"] > 0, p.detach().clone()) for n, p in model.named_parameters()',
        ),
        (frozen, '          if f"frozen {n}" in data]'),
        "\n\ndef loss_of(logits, y):",
        _loss(model),
        "\n\n@torch.no_grad()\ndef measure(part):",
        '    logits, y = model.eval()(data[f"{part}_x"]), data[f"{part}_y"]',
        (not model.dataset.classes, '    return {"loss": loss_of(logits, y).item()}'),
        (model.dataset.classes, f"    right = {_predicted(model)} == y"),
        (
            model.dataset.classes,
            '    return {"loss": loss_of(logits, y).item(), "accuracy": right.to(dtype).mean().item()}',
        ),
        "\n",
        (stops, 'best_loss, best, waited = float("inf"), None, 0'),
        "for epoch in range(1, EPOCHS + 1):",
        "    model.train()",
        (
            whole,
            "    for batch in torch.arange(len(x), device=device).split(len(x)):  # all rows at once",
        ),
        (not whole, f"    for batch in {_order(model)}.split({model.batch_size}):"),
        (lone_row, "        for norm in (m for m in model.modules() if isinstance(m, nn.BatchNorm1d)):"),
        (lone_row, "            norm.train(len(batch) > 1)  # one row has no spread of its own"),
        "        optimizer.zero_grad()",
        f"        loss_of(model(x[batch]{noise}), y[batch]).backward()",
        "        optimizer.step()",
        (training.l1, _l1(training)),
        (frozen, "        for p, mask, kept in frozen:\n            p.data[mask] = kept[mask]"),
        "    if epoch % max(1, EPOCHS // 10) == 0:",
        """        print(f"epoch {epoch}: loss {measure('train')['loss']:.6f}")""",
        (
            stops,
            f'    if (loss := measure("validation")["loss"]) < best_loss - {training.min_gain}:\n'
            "        best_loss, waited = loss, 0\n"
            "        best = {name: value.clone() for name, value in model.state_dict().items()}\n"
            f"    elif best and ((waited := waited + 1) >= {training.patience} or epoch == EPOCHS):\n"
            "        model.load_state_dict(best)  # stop early\n"
            "        break",
        ),
        f"\nfor part in {list(model.parts)[::-1]}:".replace("'", '"'),
        "    for name, value in measure(part).items():",
        '        print(f"{part}_{name} {value:.12g}")',
    )


def competitive_part(model: Model) -> str:
    layer = model.settings.competitive
    assert layer is not None
    winner, mapped, columns = layer.rule == "winner", layer.map != "none", map_columns(layer)
    inputs = model.preprocessing.base_inputs
    decay = "" if layer.half_life == "never" else f" / (1 + seen / {layer.half_life})"
    steps = _block(
        f"        winner = (((row - w) ** 2).sum(1){' * (wins + 1)' * layer.frequency_sensitive}).argmin()",
        (layer.frequency_sensitive, "        wins[winner] += 1"),
        f"        share = torch.full_like(w[:, 0], {layer.leak})  # of the winner's rate",
        (mapped, f"        radius = {layer.radius} / (1 + seen / {layer.radius_half_life})"),
        (
            mapped,
            "        share = share.fmax((-((place - place[winner]) ** 2).sum(1) / (2 * radius**2)).exp())",
        ),
        "        share[winner] = 1",
        "        w += rate * share[:, None] * (row - w)",
    )
    return _block(
        "w = model[0].weight.data  # a row for each unit",
        (model.preprocessing.derived, f"x = x[:, :{inputs}]  # without the derived inputs"),
        (winner and layer.frequency_sensitive, "wins = torch.zeros_like(w[:, 0])"),
        (
            winner and mapped,
            f"place = torch.tensor([divmod(unit, {columns}) for unit in range(len(w))]).to(w)",
        ),
        "\nfor epoch in range(EPOCHS):",
        f"    for seen, row in enumerate(x[{_order(model)}], epoch * len(x)):",
        f"        rate = {layer.learning_rate}{decay}",
        (winner, steps.rstrip()),
        (not winner, "        output = (w @ row)[:, None]"),
        (
            not winner,
            f"        w += rate * output * {'(row - output * w)' if layer.rule == 'oja' else 'row'}",
        ),
        (winner, "\nnearest = w[:, None]"),
        (
            not winner,
            "\nalong = nn.functional.normalize(w)\nnearest = (along @ x.T)[..., None] * along[:, None]",
        ),
        'print(f"quantization_error {((x - nearest) ** 2).sum(2).amin(0).mean().item():.12g}")',
    )
