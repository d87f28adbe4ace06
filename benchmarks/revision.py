"""Ratios to another git revision: `python -m benchmarks.revision REVISION [training] [frames] [launch]`.

Each side has a process of its own. They take turns, so that a busy moment favours neither.
"""

import compileall
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.workloads import dense_workloads

ROOT = Path(__file__).parent.parent
SECONDS, ROUNDS = 0.25, 8
# It reads a line of experiments, and then answers each line "workload epochs" with their seconds.
TRAINING_WORKER = """
import json, sys, time
from simulator import Experiment, Run
models = [Run(Experiment.from_dict(keys)).model for keys in json.loads(input())]
for line in sys.stdin:
    work, epochs = map(int, line.split())
    began = time.perf_counter()
    run = Run(models[work])
    run.train(epochs)
    run.history  # which measures any points of the curves that are still waiting
    print(time.perf_counter() - began, flush=True)
"""
# It answers each line with the frame times of half a second more of the first experiment.
FRAME_WORKER = """
import sys
from benchmarks.screen import Screen, wait
from simulator import Run
from simulator.opening import FIRST_EXPERIMENT
with Screen(Run(FIRST_EXPERIMENT.changed({"training.epochs": 10**9}))) as screen:
    for line in sys.stdin:
        screen.window.raise_()
        wait(0.1)
        screen.session.play()
        frames = screen.frame_times(0.5)
        screen.session.pause()
        screen.settle()
        print(*frames, flush=True)
"""
LAUNCH_WORKER = """
import sys, tempfile
from benchmarks.launch import _launch
for line in sys.stdin:
    with tempfile.TemporaryDirectory() as empty:
        variables = {"BACKPROP_STUDIO_CACHE": empty} if line.strip() == "first" else {}
        print(_launch(**variables)[1], flush=True)
"""


def start_worker(folder, program):
    return subprocess.Popen(
        [sys.executable, "-c", program],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": str(folder)},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    )


def ask(worker, *words):
    """Send a worker a line, and return the numbers that it answers with."""
    print(*words, file=worker.stdin, flush=True)
    return [float(each) for each in worker.stdout.readline().split()]


def seconds(worker, *words):
    return ask(worker, *words)[0]


def speed_ratio(ours, theirs, work):
    """Our best speed over theirs."""
    for worker in (ours, theirs):
        seconds(worker, work, 1)  # compiles
    epochs = 2
    while (taken := seconds(theirs, work, epochs)) < SECONDS / 5:
        epochs *= 4
    epochs = max(1, round(epochs * SECONDS / taken))
    rounds = [(seconds(ours, work, epochs), seconds(theirs, work, epochs)) for _ in range(ROUNDS)]
    our_best, their_best = map(min, zip(*rounds, strict=True))
    return their_best / our_best


def training(folder):
    workloads = dense_workloads()
    experiments = [
        work.keys | {"data": {"x": work.rows.x.tolist(), "y": work.rows.y.tolist()}} for work in workloads
    ]
    with start_worker(ROOT, TRAINING_WORKER) as ours, start_worker(folder, TRAINING_WORKER) as theirs:
        for worker in (ours, theirs):
            print(json.dumps(experiments), file=worker.stdin)
        for index, work in enumerate(workloads):
            yield f"Speed: {work.title}", speed_ratio(ours, theirs, index), ""


def time_ratio(title, our_seconds, their_seconds):
    note = f"{1000 * our_seconds:,.1f} ms against {1000 * their_seconds:,.1f}"
    return title, our_seconds / their_seconds, note


def frames(folder):
    """The frames of the first five seconds of training, after its first half second, in several windows."""
    our_frames, their_frames = [], []
    for _ in range(ROUNDS):
        with start_worker(ROOT, FRAME_WORKER) as ours, start_worker(folder, FRAME_WORKER) as theirs:
            for worker in (ours, theirs):
                ask(worker)
            for _ in range(10):
                our_frames += ask(ours)
                their_frames += ask(theirs)
    for title, percentile in (("Frame time, median", 50), ("Frame time, 95th percentile", 95)):
        yield time_ratio(title, *(np.percentile(each, percentile) for each in (our_frames, their_frames)))


def launch(folder):
    for root in (ROOT, Path(folder)):
        for package in ("simulator", "widgets"):  # as installing does
            compileall.compile_dir(root / package, quiet=1)
    with start_worker(ROOT, LAUNCH_WORKER) as ours, start_worker(folder, LAUNCH_WORKER) as theirs:
        for title, word, rounds in (("Launch", "later", 15), ("Very first launch", "first", 3)):
            times = [(seconds(ours, word), seconds(theirs, word)) for _ in range(rounds)]
            yield time_ratio(f"{title}, median of {rounds}", *np.median(times, axis=0))


def main(revision, *chosen):
    topics = {each.__name__: each for each in (training, frames, launch)}
    if unknown := set(chosen) - set(topics):
        sys.exit(f"There is no topic {unknown.pop()}. The topics are {', '.join(topics)}.")
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["git", "clone", "--quiet", "--no-checkout", ROOT, folder], check=True)
        subprocess.run(["git", "checkout", "--quiet", revision], cwd=folder, check=True)
        print(f"| What | × {revision} | Notes |\n|---|--:|---|")
        for topic in chosen or topics:
            for title, ratio, note in topics[topic](folder):
                print(f"| {title} | {ratio:.2f} | {note} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
