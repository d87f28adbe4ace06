"""Train with no display, and print the metrics."""

from argparse import ArgumentParser, Namespace

from simulator.analysis.generalisation.baselines import naive_baseline
from simulator.commands import output_scores, terminal


def add_arguments(parser: ArgumentParser) -> None:
    terminal.add_source(parser)
    parser.add_argument("--epochs", type=int, help="train this many more, in place of the experiment's count")
    terminal.add_json(parser)


def main(arguments: Namespace) -> None:
    run = terminal.open_source(arguments.source)
    if not arguments.json:
        terminal.print_choices(run.model)
    with terminal.progress_bar("Training") as progress:
        run.train(arguments.epochs, progress)
    metrics = run.metrics()
    outputs = output_scores.of_snapshot(run.snapshot())
    naive = naive_baseline(run.snapshot().model)
    stop = run.stop
    if arguments.json:
        outcome: dict[str, object] = {
            "diverged": bool(stop and stop.kind == "diverged"),
            "stop": stop.message if stop else None,
        }
        clock = {"epoch": run.epoch, "update": run.update}
        if naive:
            outcome["baseline"] = {"name": naive.name, **naive.metrics}
        terminal.print_json(
            terminal.choices(run.model) | metrics | output_scores.for_json(outputs) | clock | outcome
        )
        return
    print(f"{'epoch':22}{run.epoch}\n{'update':22}{run.update}")
    for name, value in output_scores.overall(metrics).items():
        print(f"{name:22}{value:.6g}{terminal.metric_remark(name, run.model)}")
    if outputs:
        print()
        output_scores.print_table(outputs)
    if naive:
        print(f"\n{naive.name}")
        for name, value in naive.metrics.items():
            print(f"{name:22}{value:.6g}")
    if stop:
        print(stop.message)
