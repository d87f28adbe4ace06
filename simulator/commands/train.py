"""Train with no display, and print the metrics."""

from argparse import ArgumentParser, Namespace

from simulator.commands import terminal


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
    stop = run.stop
    if arguments.json:
        outcome = {"diverged": bool(stop and stop.kind == "diverged"), "stop": stop.message if stop else None}
        clock = {"epoch": run.epoch, "update": run.update}
        terminal.print_json({**terminal.choices(run.model), **metrics, **clock, **outcome})
        return
    print(f"{'epoch':22}{run.epoch}\n{'update':22}{run.update}")
    for name, value in metrics.items():
        print(f"{name:22}{value:.6g}{terminal.metric_remark(name, run.model)}")
    if stop:
        print(stop.message)
