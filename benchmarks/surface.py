"""How soon the loss surface shows, and what rivals cost, in the real window."""

import statistics
import time
from collections.abc import Iterator
from typing import cast

from benchmarks.figures import Figure
from benchmarks.screen import Screen, wait
from simulator.analysis.rivals.race import MOST_RIVALS
from widgets.features.comparing.compare_panel import ComparePanel
from widgets.features.comparing.surface_panel import SurfacePanel

SIDE = 100


def _pictures(screen: Screen, update: int) -> tuple[float, float]:
    """The seconds from a seek until a first picture is painted, and until the complete one is."""
    panel, painted = cast(SurfacePanel, screen.window.panel("surface")), dict[int, float]()

    old = panel.view and panel.view.chart.loss_grid

    def note() -> None:
        loss_grid = panel.view and panel.view.chart.loss_grid
        if screen.window.shown_update == update and loss_grid and loss_grid is not old:
            panel.repaint()
            painted.setdefault(len(loss_grid.heights), time.perf_counter() - began)

    screen.session.shown.connect(note)
    began = time.perf_counter()
    screen.session.seek(update)
    screen.settle()
    screen.session.shown.disconnect(note)
    return min(painted.values()), painted[SIDE]


def measure() -> Iterator[Figure]:
    with Screen(data={"source": "moons", "rows": 500}, network={"hidden": [8, 8]}) as screen:
        workspace = screen.window.workspace
        opening = screen.longest_freeze(lambda: workspace.show_panel("surface"))
        timings = [_pictures(screen, update) for update in range(500, 0, -100)]
        first, complete = (statistics.median(each) for each in zip(*timings, strict=True))
        what = f"{SIDE}×{SIDE} surface of 2-8-8-1 on 250 rows"
        yield Figure(f"{what}: first picture", 1000 * first, "ms", note="from a seek to its paint")
        yield Figure(f"{what}: complete", 1000 * complete, "ms")
        yield Figure("Longest freeze while the surface first opens", 1000 * opening, "ms")

        def compare() -> None:
            workspace.show_panel("compare")
            rates = [{"training.learning_rate": 0.1 * 2**place} for place in range(MOST_RIVALS)]
            cast(ComparePanel, screen.window.panel("compare")).set_variants(rates)

        yield Figure("Longest freeze while six rivals start", 1000 * screen.longest_freeze(compare), "ms")
        for name in ("compare", "surface"):
            workspace.show_panel(name)
            screen.session.play()
            wait(0.3)
            slowest = statistics.quantiles(screen.frame_times(2), n=20)[-1]
            screen.session.pause()
            yield Figure(
                f"Frame of the {name} panel with six rivals, 95th percentile",
                1000 * slowest,
                "ms",
            )
