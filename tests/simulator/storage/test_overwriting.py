from pathlib import Path

import pytest

import simulator
from simulator import StudioError

TABLE = "a,b,kind\n" + "".join(f"{i % 7},{i % 5}.5,{'xy'[i % 2]}\n" for i in range(40))
WRITERS = {
    "weights": lambda run, path: simulator.save_weights(run.snapshot(), path),
    "script": lambda run, path: simulator.write_script(run.snapshot(), path),
    "history": lambda run, path: simulator.SHEETS["history"](run.snapshot()).save(path),
    "weight table": lambda run, path: simulator.SHEETS["weights"](run.snapshot()).save(path),
    "own predictions": lambda run, path: simulator.SHEETS["predictions"](run.snapshot()).save(path),
    "new predictions": lambda run, path: run.predict("new.csv").save(path),
    "run": lambda run, path: run.save(path),
}


@pytest.fixture
def run(start, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    Path("table.csv").write_text(TABLE)
    Path("new.csv").write_text(TABLE)
    Path("soft.csv").symlink_to("table.csv")
    Path("hard.csv").hardlink_to("table.csv")
    Path("folder").symlink_to(tmp_path)
    return start(data={"source": "table.csv"})


@pytest.mark.parametrize("writer", WRITERS)
def test_nothing_written_from_a_run_replaces_its_table(run, writer):
    for name in ("table.csv", "soft.csv", "hard.csv", "folder/table.csv", "~/table.csv", "no/../table.csv"):
        with pytest.raises(StudioError, match="would be overwritten"):
            WRITERS[writer](run, name)
    assert Path("table.csv").read_text() == TABLE
    Path("other.csv").write_text(TABLE)
    WRITERS[writer](run, "other.csv")
    assert Path("other.csv").read_bytes() != TABLE.encode()


def test_nor_does_a_file_beside_a_script(run):
    Path("train.start.safetensors").symlink_to("table.csv")
    with pytest.raises(StudioError, match="would be overwritten"):
        simulator.write_script(run.snapshot(), "train.py", replace=True)
    assert Path("table.csv").read_text() == TABLE and not Path("train.data.safetensors").exists()


@pytest.mark.parametrize("writer", ["history", "run"])
def test_nor_after_a_change_of_folder(run, writer, monkeypatch):
    Path("inner").mkdir()
    monkeypatch.chdir("inner")
    with pytest.raises(StudioError, match="would be overwritten"):
        WRITERS[writer](run, "../table.csv")
