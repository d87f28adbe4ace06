"""Choose settings by cross-validation, with no display."""

import sys
from argparse import ArgumentParser, Namespace
from typing import Any

from simulator.analysis.generalisation.cross_validation import CrossValidation
from simulator.analysis.variants import typed_values
from simulator.base.errors import StudioError, suggestion
from simulator.base.schema import plain, settings_of
from simulator.base.wording import counted, number
from simulator.commands import output_scores, terminal
from simulator.settings.display_names import metric_name, metric_value
from simulator.settings.experiment import Experiment
from simulator.settings.typed import from_text


def add_arguments(parser: ArgumentParser) -> None:
    terminal.add_source(parser)
    parser.add_argument(
        "--grid",
        action="append",
        metavar="KEY=VALUES",
        help='values to try, such as "training.weight_decay=0, 0.01"; repeat it for more keys',
    )
    parser.add_argument("--folds", help="a count, or leave_one_out")
    parser.add_argument("--threads", type=int, help="all cores, unless given")
    parser.add_argument(
        "--reveal", action="store_true", help="train the chosen model, and print its held-out scores"
    )
    terminal.add_json(parser)


def main(arguments: Namespace) -> None:
    grid = dict(map(_grid_entry, arguments.grid)) if arguments.grid else None
    folds = from_text(settings_of(Experiment)["cross_validation.folds"], arguments.folds or "")
    model = terminal.open_source(arguments.source).model
    if not arguments.json:
        terminal.print_choices(model)
    plan = CrossValidation.plan(model, grid, folds)
    count = (
        f"{plan.fit_count:,} fits: {counted(len(plan.candidates), 'candidate')} × {len(plan.trials):,} folds"
    )
    print(count, file=sys.stderr if arguments.json else sys.stdout, flush=True)
    with terminal.progress_bar("Cross-validating") as progress:
        result = plan.completed(progress, threads=arguments.threads)
    chosen = None
    chosen_outputs: output_scores.OutputScores = {}
    if arguments.reveal and result.winner is not None:
        with terminal.progress_bar("Training the chosen model") as progress:
            run = result.train_chosen(progress)
        run.reveal()
        chosen = run.metrics()
        chosen_outputs = output_scores.of_snapshot(run.snapshot())
    if arguments.json:
        revealed = {"chosen": chosen | output_scores.for_json(chosen_outputs)} if chosen else {}
        terminal.print_json(terminal.choices(model) | _report(result) | revealed)
        return
    _print_table(result, chosen)
    if chosen_outputs:
        output_scores.print_table(chosen_outputs)


def _grid_entry(text: str) -> tuple[str, list[Any]]:
    """The key and the values of one --grid argument."""
    key, _, values = (piece.strip() for piece in text.partition("="))
    if key not in settings_of(Experiment):
        raise StudioError(f'There is no setting "{key}".{suggestion(key, settings_of(Experiment))}')
    return key, typed_values(key, values)


def _report(result: CrossValidation) -> dict[str, Any]:
    candidates = [
        {
            "settings": plain(each.changes),
            "mean": result.typical(index),
            "spread": result.spread(index),
            "fold_losses": result.scores[index].tolist(),
            "accuracy": None if result.divergence(index) else result.accuracy(index),
            "diverged": bool(result.divergence(index)),
        }
        for index, each in enumerate(result.candidates)
    ]
    return {
        "best": plain(result.best),
        "measure": result.measure,
        "folds": len(result.trials),
        "fits": result.fit_count,
        "candidates": candidates,
        **output_scores.for_json(output_scores.of_winner(result)),
    }


def _print_table(result: CrossValidation, chosen: dict[str, float] | None) -> None:
    width = max(len(each.label) for each in result.candidates)
    heading = f"Mean ± standard deviation of the {result.measure}"
    print(", ".join(filter(None, [heading, result.criterion.reason])))
    for index, each in enumerate(result.candidates):
        score = f"{number(result.typical(index))} ± {number(result.spread(index))}"
        if (accuracy := result.accuracy(index)) is not None:
            score += f"  accuracy {accuracy:.1%}"
        mark = "*" if index == result.winner else " "
        print(f"{mark} {each.label:{width}}  {'diverged' if result.divergence(index) else score}")
    if result.winner is None:
        print("Every candidate diverged, so none is chosen.")
        return
    print(f"Chosen: {result.candidates[result.winner].label}")
    if by_output := output_scores.of_winner(result):
        print("Its mean over the folds, for each output:")
        output_scores.print_table(by_output)
        if chosen:
            print("Trained on all the training rows:")
    for name, value in output_scores.overall(chosen or {}).items():
        remark = terminal.metric_remark(name, result.base)
        print(f"  {metric_name(name):19} {metric_value(name, value)}{remark}")
    if chosen is None and "held_out" in result.base.parts:
        print("The held-out rows were not used. --reveal trains the chosen model and scores it on them.")
