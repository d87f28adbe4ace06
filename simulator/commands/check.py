"""Check the gradients against central differences and PyTorch autograd."""

from argparse import ArgumentParser, Namespace
from dataclasses import asdict

from simulator.analysis.gradients.gradient_check import EPSILONS, GradientCheck, check_gradients
from simulator.commands import terminal


def add_arguments(parser: ArgumentParser) -> None:
    terminal.add_source(parser)
    parser.add_argument("--epochs", type=int, default=0, help="train this many epochs before the check")
    terminal.add_json(parser)


def main(arguments: Namespace) -> int:
    run = terminal.open_source(arguments.source)
    if arguments.epochs:
        with terminal.progress_bar("Training") as progress:
            run.train(arguments.epochs, progress)
    with terminal.progress_bar("Checking") as progress:
        check = check_gradients(run.snapshot(), progress)
    if arguments.json:
        terminal.print_json(_report(check))
    else:
        _print(check)
    return 0 if check.passed else 1


def _report(check: GradientCheck) -> dict[str, object]:
    curve = zip(EPSILONS.tolist(), check.errors_by_epsilon.tolist(), strict=False)
    return {
        "passed": check.passed,
        "failed_layer": check.culprit and check.culprit.name,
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
        outcome = "ok" if layer.passed else "FAILED"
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
