"""The training loop of an exported script. It has only the lines that its experiment needs."""

from collections.abc import Mapping

from simulator.model.defaults import map_columns
from simulator.model.model import Model
from simulator.settings.experiment import CompetitiveSettings, TrainingSettings


def _order(model: Model) -> str:
    """The expression for the rows' order in an epoch."""
    return f"torch.{'randperm' if model.settings.training.shuffle else 'arange'}(len(x), device=device)"


def _optimizer(training: TrainingSettings) -> str:
    """The expression that makes the optimizer."""
    adaptive = {"betas": (training.beta1, training.beta2), "eps": training.epsilon}
    rmsprop = {"alpha": training.beta2, "eps": training.epsilon, "momentum": training.momentum}
    optimizers: dict[str, tuple[str, Mapping[str, object]]] = {
        "adam": ("Adam", adaptive),
        "adamw": ("AdamW", adaptive),
        "rmsprop": ("RMSprop", rmsprop),
    }
    name, options = optimizers.get(training.optimizer, ("SGD", {"momentum": training.momentum}))
    given = {"lr": training.learning_rate, **options, "weight_decay": training.weight_decay}
    keywords = ", ".join(f"{key}={value!r}" for key, value in given.items())
    return f"torch.optim.{name}(model.parameters(), {keywords})"


def _loss(model: Model) -> str:
    """The body of the script's `loss_of(logits, y)`."""
    output = model.network.layers[-1]
    if output.activation == "softmax":
        return "    return nn.functional.cross_entropy(logits, y.long())"
    target = (
        "y[:, None]" if output.units == 1 else f"nn.functional.one_hot(y.long(), {output.units}).to(dtype)"
    )
    outputs = "logits.sigmoid()" if output.activation == "sigmoid" else "logits"
    squared = f"nn.functional.mse_loss({outputs}, target)"
    formula = {
        "cross_entropy": "nn.functional.binary_cross_entropy_with_logits(logits, target)",
        "squared_error": squared,
        "half_squared_error": f"{squared} / 2",
        "perceptron": "(((logits > 0).to(dtype) - target) * logits).sum(1).mean()",
    }[model.settings.training.loss]
    return f"    target = {target}\n    return {formula}"


def _predicted(model: Model) -> str:
    """The expression for each row's predicted class."""
    output = model.network.layers[-1]
    if output.units > 1:
        return "logits.argmax(1)"
    return f"(logits[:, 0] > {0.5 if output.activation == 'linear' else 0})"


def _measure(model: Model) -> list[str]:
    """The function that scores a part of the data."""
    lines = [
        "\n\n@torch.no_grad()\ndef measure(part):",
        '    logits, y = model.eval()(data[f"{part}_x"]), data[f"{part}_y"]',
    ]
    if not model.dataset.classes:
        return [*lines, '    return {"loss": loss_of(logits, y).item()}']
    return [
        *lines,
        f"    right = {_predicted(model)} == y",
        '    return {"loss": loss_of(logits, y).item(), "accuracy": right.to(dtype).mean().item()}',
    ]


def _l1(training: TrainingSettings) -> list[str]:
    """The step that pulls weights towards zero, as `optimizers.shrink` does."""
    pull = f"{training.learning_rate} * {training.l1}"
    if training.optimizer in ("adam", "adamw"):
        unbiased = f'state["exp_avg_sq"] / (1 - {training.beta2} ** state["step"].item())'
        pull += f" / (({unbiased}).sqrt() + {training.epsilon})"
    elif training.momentum:
        pull += f" / (1 - {training.momentum})"
    if training.optimizer == "rmsprop":
        pull += f' / (state["square_avg"].sqrt() + {training.epsilon})'
    lines = ["        for w in (p for p in model.parameters() if p.dim() == 2):  # L1 stops at zero"]
    if "state" in pull:
        lines.append("            state = optimizer.state[w]")
    return [
        *lines,
        f"            pull = {pull}",
        "            w.data = w.data.sign() * (w.data.abs() - pull).clamp(min=0)",
    ]


def _batch_loop(model: Model) -> list[str]:
    """One epoch's updates."""
    training = model.settings.training
    if model.updates_per_epoch == 1:
        lines = ["    for batch in torch.arange(len(x), device=device).split(len(x)):  # all rows at once"]
    else:
        lines = [f"    for batch in {_order(model)}.split({model.batch_size}):"]
    has_batch_of_one = 1 in (model.batch_size, len(model.train) % model.batch_size)
    if any(layer.normalized for layer in model.network.layers) and has_batch_of_one:
        lines += [
            "        for norm in (m for m in model.modules() if isinstance(m, nn.BatchNorm1d)):",
            "            norm.train(len(batch) > 1)  # one row has no spread of its own",
        ]
    noise = f" + {training.input_noise} * torch.randn_like(x[batch])" if training.input_noise else ""
    lines += [
        "        optimizer.zero_grad()",
        f"        loss_of(model(x[batch]{noise}), y[batch]).backward()",
        "        optimizer.step()",
    ]
    if training.l1:
        lines += _l1(training)
    if model.settings.value("network.frozen"):
        lines.append("        for p, mask, kept in frozen:\n            p.data[mask] = kept[mask]")
    return lines


def network_part(model: Model) -> str:
    """The source that trains a network, and prints its metrics."""
    training = model.settings.training
    lines = [f"optimizer = {_optimizer(training)}"]
    if model.settings.value("network.frozen"):
        lines += [
            'frozen = [(p, data[f"frozen {n}"] > 0, p.detach().clone()) for n, p in model.named_parameters()',
            '          if f"frozen {n}" in data]',
        ]
    lines += ["\n\ndef loss_of(logits, y):", _loss(model), *_measure(model), "\n"]
    if model.stops_early:
        lines.append('best_loss, best, waited = float("inf"), None, 0')
    lines += [
        "for epoch in range(1, EPOCHS + 1):",
        "    model.train()",
        *_batch_loop(model),
        "    if epoch % max(1, EPOCHS // 10) == 0:",
        """        print(f"epoch {epoch}: loss {measure('train')['loss']:.6f}")""",
    ]
    if model.stops_early:
        lines.append(
            f'    if (loss := measure("validation")["loss"]) < best_loss - {training.min_gain}:\n'
            "        best_loss, waited = loss, 0\n"
            "        best = {name: value.clone() for name, value in model.state_dict().items()}\n"
            f"    elif best and ((waited := waited + 1) >= {training.patience} or epoch == EPOCHS):\n"
            "        model.load_state_dict(best)  # stop early\n"
            "        break"
        )
    lines += [
        f"\nfor part in {list(model.parts)[::-1]}:".replace("'", '"'),
        "    for name, value in measure(part).items():",
        '        print(f"{part}_{name} {value:.12g}")\n',
    ]
    return "\n".join(lines)


def _winner_step(layer: CompetitiveSettings) -> list[str]:
    """The nearest unit, and any neighbours, move towards one row."""
    handicap = " * (wins + 1)" if layer.frequency_sensitive else ""
    lines = [f"        winner = (((row - w) ** 2).sum(1){handicap}).argmin()"]
    if layer.frequency_sensitive:
        lines.append("        wins[winner] += 1")
    lines.append(f"        share = torch.full_like(w[:, 0], {layer.leak})  # of the winner's rate")
    if layer.map != "none":
        lines += [
            f"        radius = {layer.radius} / (1 + seen / {layer.radius_half_life})",
            "        share = share.fmax((-((place - place[winner]) ** 2).sum(1) / (2 * radius**2)).exp())",
        ]
    return [*lines, "        share[winner] = 1", "        w += rate * share[:, None] * (row - w)"]


def competitive_part(model: Model) -> str:
    """The source that trains a competitive layer, and prints its quantization error."""
    layer = model.settings.competitive
    assert layer is not None
    lines = ["w = model[0].weight.data  # a row for each unit"]
    if model.preprocessing.derived:
        lines.append(f"x = x[:, :{model.preprocessing.base_inputs}]  # without the derived inputs")
    if model.competes and layer.frequency_sensitive:
        lines.append("wins = torch.zeros_like(w[:, 0])")
    if model.competes and layer.map != "none":
        columns = map_columns(layer)
        lines.append(f"place = torch.tensor([divmod(unit, {columns}) for unit in range(len(w))]).to(w)")
    decay = "" if layer.half_life == "never" else f" / (1 + seen / {layer.half_life})"
    lines += [
        "\nfor epoch in range(EPOCHS):",
        f"    for seen, row in enumerate(x[{_order(model)}], epoch * len(x)):",
        f"        rate = {layer.learning_rate}{decay}",
    ]
    if model.competes:
        lines += [*_winner_step(layer), "\nnearest = w[:, None]"]
    else:
        lines += [
            "        output = (w @ row)[:, None]",
            f"        w += rate * output * {'(row - output * w)' if layer.rule == 'oja' else 'row'}",
            "\nalong = nn.functional.normalize(w)\nnearest = (along @ x.T)[..., None] * along[:, None]",
        ]
    lines.append('print(f"quantization_error {((x - nearest) ** 2).sum(2).amin(0).mean().item():.12g}")\n')
    return "\n".join(lines)
