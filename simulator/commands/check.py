"""Check the gradients against central differences and PyTorch autograd."""

from argparse import ArgumentParser, Namespace
from dataclasses import asdict

from simulator.analysis.gradients.gradient_check import EPSILONS, GradientCheck, check_gradients
from simulator.analysis.gradients.mistakes import gradient_without_slope, sloped_layers
from simulator.base.errors import StudioError
from simulator.commands import terminal
from simulator.model.model import Model

EXIT_STATUSES = {"passed": 0, "failed": 1, "untested": 3}  # 2 is for bad input
_LAYER_OUTCOMES = {"passed": "ok", "failed": "FAILED", "untested": "not tested"}


def add_arguments(parser: ArgumentParser) -> None:
    terminal.add_source(parser)
    parser.add_argument("--epochs", type=int, default=0, help="train this many epochs before the check")
    parser.add_argument(
        "--plant", type=int, metavar="LAYER", help="plant a mistake: this hidden layer forgets its slope"
    )
    terminal.add_json(parser)


def main(arguments: Namespace) -> int:
    run = terminal.open_source(arguments.source)
    if arguments.plant is not None:
        _require_slope(run.model, arguments.plant)
    if not arguments.json:
        terminal.print_choices(run.model)
    if arguments.epochs:
        with terminal.progress_bar("Training") as progress:
            run.train(arguments.epochs, progress)
    with terminal.progress_bar("Checking") as progress:
        snapshot = run.snapshot()
        mistaken = None
        if arguments.plant is not None:
            mistaken = gradient_without_slope(snapshot.trace, arguments.plant - 1)
        check = check_gradients(snapshot, progress, gradient=mistaken)
    if arguments.json:
        choices = terminal.choices(run.model)
        terminal.print_json(choices | _report(check) | {"notes": [*choices["notes"], *check.notes]})
    else:
        _print(check)
    return EXIT_STATUSES[check.outcome]


def _require_slope(model: Model, layer_number: int) -> None:
    """Refuse to plant the mistake in a layer whose activation has no slope to forget."""
    numbers = [layer.index + 1 for layer in sloped_layers(model)]
    if layer_number not in numbers:
        choices = ", ".join(map(str, numbers)) or "this network has none"
        raise StudioError(f"--plant must be the number of a hidden layer that is not linear: {choices}.")


def _report(check: GradientCheck) -> dict[str, object]:
    curve = zip(EPSILONS.tolist(), check.errors_by_epsilon.tolist(), strict=False)
    return {
        "passed": check.passed,
        "outcome": check.outcome,
        "verdict": check.verdict,
        "failed_layer": check.culprit.name if check.culprit else None,
        "update": check.update,
        "rows": check.rows,
        "sampled": any(layer.differenced < layer.parameters for layer in check.layers),
        "layers": [asdict(layer) | {"passed": layer.passed} for layer in check.layers],
        "worst": asdict(check.worst),
        "errors_by_epsilon": [{"epsilon": epsilon, "error": error} for epsilon, error in curve],
        "notes": check.notes,
    }


def _print(check: GradientCheck) -> None:
    def cell(value: float | None, style: str = ".1e") -> str:
        return "-" if value is None else f"{value:{style}}"

    print(f"The largest errors at update {check.update}, on a batch of {check.rows}:\n")
    print(f"{'layer':12}{'parameters':>11}{'differences':>13}{'autograd':>10}{'kinks':>7}")
    for layer in check.layers:
        errors = f"{cell(layer.difference_error):>13}{cell(layer.autograd_error):>10}"
        outcome = _LAYER_OUTCOMES[layer.outcome]
        print(f"{layer.name:12}{layer.parameters:11}{errors}{len(layer.kinks):7}  {outcome}")
    worst = check.worst
    print(f"\nWorst parameter: {worst.name}")
    methods = {"by hand": worst.by_hand, "difference": worst.by_difference, "autograd": worst.by_autograd}
    for method, value in methods.items():
        print(f"  {method:12}{cell(value, '.12g')}")
    print(f"\n{'epsilon':10}error")
    for epsilon, error in zip(EPSILONS, check.errors_by_epsilon, strict=False):
        print(f"{epsilon:<10.0e}{error:.1e}")
    print("", *check.notes, check.verdict, sep="\n")
