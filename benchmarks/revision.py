"""Training speed as a ratio to that of another git revision: `python -m benchmarks.revision REVISION`.

Each side has a process of its own. They take turns, so that a busy moment favours neither.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.workloads import dense_workloads

ROOT = Path(__file__).parent.parent
SECONDS, ROUNDS = 0.25, 8
# It reads a line of experiments, and then answers each line "workload epochs" with their seconds.
WORKER = """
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


def start_worker(folder):
    return subprocess.Popen(
        [sys.executable, "-c", WORKER],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": str(folder)},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    )


def seconds(worker, work, epochs):
    print(work, epochs, file=worker.stdin, flush=True)
    return float(worker.stdout.readline())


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


def main(revision):
    workloads = dense_workloads()
    experiments = [
        work.keys | {"data": {"x": work.rows.x.tolist(), "y": work.rows.y.tolist()}} for work in workloads
    ]
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["git", "clone", "--quiet", "--no-checkout", ROOT, folder], check=True)
        subprocess.run(["git", "checkout", "--quiet", revision], cwd=folder, check=True)
        with start_worker(ROOT) as ours, start_worker(folder) as theirs:
            for worker in (ours, theirs):
                print(json.dumps(experiments), file=worker.stdin)
            print(f"| Workload | × {revision} |\n|---|--:|")
            for index, work in enumerate(workloads):
                print(f"| {work.title} | {speed_ratio(ours, theirs, index):.2f} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
