"""Worked solutions as files, for scripts and commands. This loads no Qt: another process draws a PDF."""

from pathlib import Path

from simulator.base.errors import Progress, StudioError, ignore_progress
from simulator.export.solution.document import Solution
from simulator.export.solution.latex import as_latex
from simulator.export.solution.markdown import as_markdown
from simulator.export.solution.sheets import question_sheets
from simulator.export.solution.worked import worked_solution
from simulator.run import Run
from simulator.storage.atomic import write_atomically
from simulator.storage.overwriting import check_destination, source_files
from widgets.figures import drawing_process, require_qt_libraries

FORMATS = {".pdf": "PDF", ".tex": "LaTeX", ".md": "Markdown"}


def solve(
    run: Run,
    path: str | Path,
    *,
    updates: int = 1,
    variants: int | None = None,
    progress: Progress = ignore_progress,
) -> None:
    """Write the worked solution of a run's next `updates` updates as .pdf, .tex or .md, by the path's suffix.

    With `variants`, it writes that many question sheets and their answer key. It needs no display, and
    changes nothing in the run.
    """
    if not isinstance(run, Run):
        raise StudioError(f"A solution is worked from a simulator.Run, not from {type(run).__name__}.")
    path = Path(path).expanduser()
    check_path(path)
    check_destination(path, source_files(run.experiment))
    if variants is None:
        solution = worked_solution(run.snapshot(), updates, progress)
    else:
        solution = question_sheets(run.snapshot(), variants, updates, progress)
    save_solution(solution, path)


def check_path(path: Path) -> None:
    """Refuse a name that no format has, or a folder that is not there."""
    if path.suffix.lower() not in FORMATS:
        raise StudioError(
            f'Cannot write a solution as "{path.name}". Its name must end in {", ".join(FORMATS)}.'
        )
    if not path.parent.is_dir():
        raise StudioError(f"Cannot write {path}: there is no folder {path.parent}.")


def save_solution(solution: Solution, path: Path) -> None:
    """Write one of `FORMATS`, whole or not at all."""
    suffix = path.suffix.lower()
    if suffix == ".pdf":
        require_qt_libraries()
        write_atomically(
            path, drawing_process.call("widgets.features.solution.paper:pdf_without_window", solution)
        )
    else:
        write_atomically(path, as_latex(solution) if suffix == ".tex" else as_markdown(solution))
