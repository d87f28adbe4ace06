"""The training loop of an exported script. It has only the lines that its experiment needs."""

from collections.abc import Mapping

import numpy as np

from simulator.export.repeating import (
    SCORED_AT_ONCE,
    has_batch_of_one,
    input_noise,
    moved_pixels_source,
    schedule_formula,
    scores_in_blocks,
)
from simulator.layers.loss_spec import LossSpec
from simulator.layers.twin import redundant_biases, state_views
from simulator.model.defaults import map_columns
from simulator.model.model import Model
from simulator.model.saliences import input_saliences
from simulator.settings.competitive_section import CompetitiveSettings
from simulator.settings.training_section import TrainingSettings
from simulator.training.state import State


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
    sgd = {"momentum": training.momentum}
    if training.nesterov and training.momentum:
        sgd["nesterov"] = True
    name, options = optimizers.get(training.optimizer, ("SGD", sgd))
    given = {"lr": training.learning_rate, **options, "weight_decay": training.weight_decay}
    keywords = ", ".join(f"{key}={value!r}" for key, value in given.items())
    if training.decay_biases or not training.weight_decay:
        return f"torch.optim.{name}(model.parameters(), {keywords})"
    return (
        f"torch.optim.{name}([\n"
        '    {"params": [p for p in model.parameters() if p.dim() > 1]},\n'
        '    {"params": [p for p in model.parameters() if p.dim() == 1], "weight_decay": 0},\n'
        f"], {keywords})"
    )


def _schedule(
    section: TrainingSettings | CompetitiveSettings, first_epoch: int
) -> tuple[list[str], list[str]]:
    """The lines that make the scheduler, and those that step it after an epoch. A constant rate has none."""
    if section.schedule == "constant":
        return [], []
    epochs, factor = section.schedule_epochs, section.schedule_factor
    ready_made = {
        "step": f"StepLR(optimizer, {epochs}, {factor!r})",
        "exponential": f"ExponentialLR(optimizer, {factor!r} ** (1 / {epochs}))",
        "linear": f"LinearLR(optimizer, 1.0, 0.0, {epochs})",
        "cosine": f"CosineAnnealingLR(optimizer, {epochs})",
    }
    step = ["    scheduler.step()"]
    if first_epoch or section.schedule not in ready_made:  # those start at epoch 0
        formula = schedule_formula(section)
        if first_epoch:
            formula = formula.replace("epoch", f"({first_epoch} + epoch)")
        made = f"LambdaLR(optimizer, lambda epoch: {formula})"
    else:
        made = ready_made[section.schedule]
        if section.schedule == "cosine":
            step = [f"    if scheduler.last_epoch < {epochs}:  # or it would rise again", f"    {step[0]}"]
    return [f"scheduler = torch.optim.lr_scheduler.{made}"], step


def _targets(loss: LossSpec) -> str:
    """The expression for what the outputs aim at, from the data's own `y`."""
    target = "y"
    if loss.one_of_many:
        target = f"nn.functional.one_hot(y.long(), {loss.outputs}).to(dtype)"
    elif loss.outputs == 1:
        target = "y.reshape(-1, 1)"
    return f"2 * {target} - 1" if loss.no else target


def _outputs(loss: LossSpec) -> str:
    """The expression for the outputs, from the logits."""
    if loss.output in ("step", "sign"):
        answers = f"torch.where(logits > 0, 1.0, {-1.0 if loss.output == 'sign' else 0.0}).to(dtype)"
        return answers if loss.at_zero is None else f"{answers}.masked_fill(logits == 0, {loss.at_zero!r})"
    return {"linear": "logits", "softmax": "logits.softmax(1)"}.get(loss.output, f"logits.{loss.output}()")


def _loss(loss: LossSpec) -> str:
    """The body of the script's `loss_of(logits, y)`, which is a mean over the rows."""
    if loss.output == "softmax":
        return f"    return nn.functional.cross_entropy(logits, {'y.long()' if loss.one_of_many else 'y'})"
    sums_outputs = loss.sums_outputs and loss.outputs > 1
    reduction = ', reduction="sum"' if sums_outputs else ""
    reduced = ".sum()" if sums_outputs else ".mean()"
    squared = f"nn.functional.mse_loss({_outputs(loss)}, target{reduction})"
    formula = {
        "cross_entropy": f"nn.functional.binary_cross_entropy_with_logits(logits, target{reduction})",
        "squared_error": squared,
        "half_squared_error": f"{squared} / 2",
        "perceptron": f"(({_outputs(loss)} - target) * logits){reduced}",
        "hinge": f"nn.functional.relu(1 - target * logits){reduced}",
    }[loss.name]
    return f"    target = {_targets(loss)}\n    return {formula}{' / len(y)' if sums_outputs else ''}"


def _steps_as_rows(loss: LossSpec) -> list[str]:
    """With a target at each step, the line after which every step counts as a row."""
    return ["    logits, y = logits.flatten(0, -2), y.flatten()  # a row for each step"] if loss.steps else []


def _is_right(loss: LossSpec) -> str:
    """The expression for whether each row is classified rightly: with several targets, in all of them."""
    if loss.one_of_many:
        return "logits.argmax(1) == y"
    return f"(({_outputs(loss)} > {(loss.no + 1) / 2}) == y.reshape(logits.shape)).all(1)"


def _measure(model: Model) -> list[str]:
    """The function that scores a part of the data."""
    logits = 'model.eval()(data[f"{part}_x"])'
    if scores_in_blocks(model):
        logits = f'torch.cat([model.eval()(rows) for rows in data[f"{{part}}_x"].split({SCORED_AT_ONCE})])'
    targets = "td_targets(part)" if model.learns_by_td else 'data[f"{part}_y"]'
    lines = ["\n\n@torch.no_grad()\ndef measure(part):", f"    logits, y = {logits}, {targets}"]
    if model.dataset.task != "classification":
        return [*lines, '    return {"loss": loss_of(logits, y).item()}']
    return [
        *lines,
        *_steps_as_rows(model.network.loss),
        f"    right = {_is_right(model.network.loss)}",
        '    return {"loss": loss_of(logits, y).item(), "accuracy": right.to(dtype).mean().item()}',
    ]


def _td_targets(model: Model) -> list[str]:
    """The function that makes TD(0)'s targets, if the model learns by that."""
    if not model.learns_by_td:
        return []
    next_values = f"{model.settings.training.discount!r} * {_outputs(model.network.loss)}.flatten()"
    return [
        "\n\n@torch.no_grad()  # TD(0): the reward plus the next step's value, with no gradient",
        "def td_targets(part, rows=slice(None)):",
        '    logits = model.eval()(data[f"{part}_next_x"][rows])',
        f'    return data[f"{{part}}_y"][rows] + {next_values}',
    ]


def _l1(training: TrainingSettings, has_saliences: bool) -> list[str]:
    """The step that pulls weights towards zero, as `optimizers.shrink` does."""
    pull = f'optimizer.param_groups[0]["lr"] * {training.l1}'
    if training.optimizer in ("adam", "adamw"):
        unbiased = f'state["exp_avg_sq"] / (1 - {training.beta2} ** state["step"].item())'
        pull += f" / (({unbiased}).sqrt() + {training.epsilon})"
    elif training.momentum:
        pull += f" / (1 - {training.momentum})"
    if training.optimizer == "rmsprop":
        pull += f' / (state["square_avg"].sqrt() + {training.epsilon})'
    if has_saliences:
        pull += " * (salience if w is from_cues else 1)"
    lines = ["        for w in (p for p in model.parameters() if p.dim() > 1):  # L1 stops at zero"]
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
    if model.learns_by_td:
        lines += ['        target = td_targets("train", batch)', "        model.train()"]
    if any(layer.normalized for layer in model.network.layers) and has_batch_of_one(model):
        lines += [
            '        for norm in (m for m in model.modules() if hasattr(m, "running_mean")):',
            "            norm.train(len(batch) > 1)  # one row has no spread of its own",
        ]
    inputs, targets = "x[batch]", "target" if model.learns_by_td else "y[batch]"
    if model.is_augmented:
        lines += [
            "        pixels = torch.stack([moved_pixels() for _ in batch]).to(device)",
            "        moved = x[batch].flatten(1).gather(1, pixels).reshape(-1, *x.shape[1:])",
        ]
        inputs = "moved"
        if model.dataset.autoencoder:
            targets = "y[batch].gather(1, pixels)"
    if noise := input_noise(model):
        inputs += f" + {noise} * torch.randn_like({inputs})"
    loss = f"loss_of(model({inputs}), {targets})"
    if model.network.loss.sums_rows:
        loss = f"({loss} * len(batch))"
    lines += ["        optimizer.zero_grad()", f"        {loss}.backward()"]
    if training.clip != "none":
        if model.settings.value("network.frozen"):
            lines.append(
                "        for p, mask, _ in frozen:\n            p.grad[mask] = 0  # no part of the norm"
            )
        lines.append(f"        nn.utils.clip_grad_norm_(model.parameters(), {training.clip!r})")
    has_saliences = input_saliences(model) is not None
    if has_saliences:
        lines.append("        before = from_cues.data.clone()")
    lines.append("        optimizer.step()")
    if has_saliences:
        lines.append("        from_cues.data = before + salience * (from_cues.data - before)")
    if training.l1:
        lines += _l1(training, has_saliences)
    if model.settings.value("network.frozen"):
        lines.append("        for p, mask, kept in frozen:\n            p.data[mask] = kept[mask]")
    return lines


def _fixed_biases(model: Model) -> list[str]:
    """The lines that keep biases from learning: those that only repeat another, and any that are told to."""
    network = model.network
    fixed = {"these only repeat another bias, and stay at zero": list(redundant_biases(network.twin))}
    if not model.settings.training.learn_biases:
        is_bias = np.zeros(network.value_count)
        for block in network.blocks:
            is_bias[block.place] = block.kind == "biases"
        views = state_views(network.twin, is_bias)
        fixed["the biases do not learn"] = [name for name, view in views.items() if view.any()]
    return [
        f"for name in {names}:  # {reason}\n    model.get_parameter(name).requires_grad_(False)"
        for reason, names in fixed.items()
        if names
    ]


def network_part(model: Model) -> str:
    """The source that trains a network, and prints its metrics."""
    training = model.settings.training
    scheduler, scheduler_step = _schedule(training, model.first_epoch)
    lines = [*_fixed_biases(model), f"optimizer = {_optimizer(training)}", *scheduler]
    if model.settings.value("network.frozen"):
        lines += [
            'frozen = [(p, data[f"frozen {n}"] > 0, p.detach().clone()) for n, p in model.named_parameters()',
            '          if f"frozen {n}" in data and p.requires_grad]',
        ]
    if (saliences := input_saliences(model)) is not None:
        lines += [
            "from_cues = next(model.parameters())  # each column learns at its cue's share of the rate",
            f"salience = torch.tensor({saliences.tolist()}, dtype=dtype, device=device)",
        ]
    lines += _td_targets(model)
    if model.is_augmented:
        draws = "torch.rand(1)", "torch.randint({low}, {high}, (2,))"
        lines.append(f"\n\n{moved_pixels_source(model, 'torch', *draws)}")
    loss = model.network.loss
    lines += ["\n\ndef loss_of(logits, y):", *_steps_as_rows(loss), _loss(loss), *_measure(model), "\n"]
    if model.stops_early:
        lines.append('best_loss, best, waited = float("inf"), None, 0')
    lines += [
        f"for epoch in range({model.first_epoch + 1}, EPOCHS + 1):",
        "    model.train()",
        *_batch_loop(model),
        *scheduler_step,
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
    """The lines that find the share of the rate at which each unit moves towards one row."""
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
    return [*lines, "        share[winner] = 1"]


def competitive_part(model: Model, start: State) -> str:
    """The source that trains a competitive layer, and prints its quantization error."""
    layer = model.settings.competitive
    assert layer is not None
    scheduler, scheduler_step = _schedule(layer, start.epoch)
    lines = [
        "w = model[0].weight.data  # a row for each unit",
        f"optimizer = torch.optim.SGD([w], lr={layer.learning_rate!r})",
        *scheduler,
    ]
    if model.preprocessing.derived:
        lines.append(f"x = x[:, :{model.preprocessing.base_inputs}]  # without the derived inputs")
    if model.competes and layer.frequency_sensitive:
        lines.append(f"wins = torch.tensor({start.wins.tolist()}).to(w)")
    if model.competes and layer.map != "none":
        columns = map_columns(layer)
        lines.append(f"place = torch.tensor([divmod(unit, {columns}) for unit in range(len(w))]).to(w)")
    decay = "" if layer.half_life == "never" else f" / (1 + seen / {layer.half_life})"
    lines += [
        f"\nseen = {start.presented}\nfor epoch in range({start.epoch}, EPOCHS):",
        f"    for row in x[{_order(model)}]:",
    ]
    if model.competes:
        lines += _winner_step(layer)
        change = "share[:, None] * (row - w)"
    else:
        lines.append("        output = (w @ row)[:, None]")
        change = "output * (row - output * w)" if layer.rule == "oja" else "output * row"
    lines += [
        f"        w.grad = -{change}{decay}",
        "        optimizer.step()",
        "        seen += 1",
        *scheduler_step,
    ]
    if model.competes:
        lines.append("\nnearest = w[:, None]")
    else:
        lines.append(
            "\nalong = nn.functional.normalize(w)\nnearest = (along @ x.T)[..., None] * along[:, None]"
        )
    lines.append('print(f"quantization_error {((x - nearest) ** 2).sum(2).amin(0).mean().item():.12g}")\n')
    return "\n".join(lines)
