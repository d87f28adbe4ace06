"""List the lessons of the course, or test what a lesson claims."""

from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from itertools import groupby

from simulator.commands import terminal
from simulator.lessons import course
from simulator.lessons.glossary import term_faults
from simulator.opening import open_lesson


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--verify", metavar="LESSON|FILE", help="test this lesson's claims against real runs")
    terminal.add_json(parser)


def main(arguments: Namespace) -> int:
    if arguments.verify:
        return _verify(arguments.verify, arguments.json)
    entries = course.contents()
    if arguments.json:
        terminal.print_json([asdict(entry) for entry in entries])
        return 0
    width = max(len(entry.name) for entry in entries)
    for group, members in groupby(entries, lambda entry: entry.group):
        print(group)
        for entry in members:
            print(f"{entry.number:4}  {entry.name:{width}}  {entry.title}")
    print("\nOpen one with: backprop-studio NAME")
    return 0


def _verify(name: str, as_json: bool) -> int:
    from simulator.lessons.claims import faults  # for a quick launch: it imports every analysis

    lesson = open_lesson(name)
    with terminal.progress_bar("Running the lesson") as progress:
        found = term_faults(lesson) + faults(lesson, progress, other_seeds=True)
    if as_json:
        terminal.print_json({"faults": found})
    else:
        print("\n".join(found) or "Every claim holds, and every quoted number is a setting or has a claim.")
    return int(bool(found))
