import re
import tomllib
from pathlib import Path

import pytest

from docs import reference
from simulator import Experiment, Run

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(
        rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE
    )


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name
)
def test_the_python_examples_run(page, tmp_path, monkeypatch, qapp):
    monkeypatch.chdir(tmp_path)
    exec(compile("\n".join(blocks(page, "python")), page.name, "exec"), {"__name__": "example"})


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "toml")], ids=lambda page: page.name)
def test_the_toml_examples_are_experiments(page):
    for text in blocks(page, "toml"):
        sections = tomllib.loads(text)
        sections.pop("lesson", None)
        Experiment.from_dict(sections)


def test_the_reference_matches_the_schema_and_its_example_trains():
    assert reference.PAGE.read_text(encoding="utf-8") == reference.page(), "run: python -m docs"
    run = Run(Experiment.from_dict(tomllib.loads(blocks(reference.PAGE, "toml")[0])))
    run.train()
    assert run.metrics()["held_out_accuracy"] > 0.9


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    for file, heading in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / file if file else page
        assert target.exists()
        assert not heading or heading in anchors(target), file


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_source_files_that_a_page_names_exist(page):
    prose = re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    folders = ("simulator", "widgets", "tests", "benchmarks", "docs")
    sources = [
        f"/{path.relative_to(ROOT).as_posix()}" for each in folders for path in (ROOT / each).rglob("*.py")
    ]
    named = re.findall(r"`((?:\w+/)+\w+\.py)`", prose)
    assert [name for name in named if not any(path.endswith(f"/{name}") for path in sources)] == []
