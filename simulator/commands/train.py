"""Train with no display, and print the metrics."""

from argparse import ArgumentParser, Namespace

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
    stop = run.stop
    if arguments.json:
        outcome = {"diverged": bool(stop and stop.kind == "diverged"), "stop": stop.message if stop else None}
        clock = {"epoch": run.epoch, "update": run.update}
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
    if stop:
        print(stop.message)
