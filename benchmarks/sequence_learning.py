"""What the automatic settings learn from each kind of sequence, over ten seeds. Times are the processor's."""

import time
from collections.abc import Iterator
from pydoc_data.topics import topics
from typing import Any

import numpy as np

from benchmarks.figures import Figure
from simulator import Experiment, Run
from simulator.analysis.generalisation.baselines import baselines

SEEDS = range(10)
SOLVED = 0.99  # of held-out symbols
TEXT_SEEDS = range(3)
TEXT_SIZE = 100_000
_RNN = [{"kind": "rnn", "units": 16}]
_NO_POSITIONS = [{"kind": "embedding", "size": 16}, {"kind": "transformer", "units": 32}]
_RECALL = {"source": "recall", "length": 60}
CASES: dict[str, tuple[dict[str, Any], Any]] = {
    "`recall` at length 60, LSTM": (_RECALL, "auto"),
    "`recall` at length 60, plain RNN": (_RECALL, _RNN),
    "`reverse`, one block": ({"source": "reverse"}, "auto"),
    "`reverse`, without positions": ({"source": "reverse"}, _NO_POSITIONS),
    "`sort`, one block": ({"source": "sort"}, "auto"),
    "`sort`, without positions": ({"source": "sort"}, _NO_POSITIONS),
}


def _trained(seed: int, data: dict[str, Any], hidden: Any = "auto") -> tuple[Run, float]:
    """A run that has been through its epochs, and the seconds that took, with its data and its curves."""
    began = time.process_time()
    run = Run(Experiment.from_dict({"seed": seed, "data": data, "network": {"hidden": hidden}}))
    run.train()
    return run, time.process_time() - began


def measure() -> Iterator[Figure]:
    for title, (data, hidden) in CASES.items():
        runs = [_trained(seed, data, hidden) for seed in SEEDS]
        scores = np.array([run.metrics()["held_out_accuracy"] for run, _ in runs])
        yield Figure(
            f"{title}: seeds that reach {SOLVED:.0%}",
            int(np.count_nonzero(scores >= SOLVED)),
            f"of {len(SEEDS)}",
            f"Held-out accuracy from {scores.min():.1%} to {scores.max():.1%}, "
            f"in up to {max(seconds for _, seconds in runs):.1f} s",
        )
    text = " ".join(" ".join(topics.values()).split())[:TEXT_SIZE]
    for seed in TEXT_SEEDS:
        run, seconds = _trained(seed, {"text": text})
        pairs, triples = (each.metrics["held_out_loss"] for each in list(baselines(run.model))[1:])
        lowest = run.snapshot().curve("held_out_loss")[1].min()
        yield Figure(
            f"100 kB of Python's help topics, seed {seed}: held-out loss",
            run.metrics()["held_out_loss"],
            "nats",
            f"In {seconds:.1f} s; lowest {lowest:.2f}. Pairs get {pairs:.2f}, and triples {triples:.2f}",
        )
