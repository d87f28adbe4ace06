import shutil
import zipfile
from pathlib import Path

import pytest

from simulator import Run, StudioError
from simulator.storage.table_paths import shareable_path


@pytest.fixture
def run(start, tmp_path):
    (tmp_path / "course" / "tables").mkdir(parents=True)
    table = shutil.copy(Path(__file__).parent / "samples" / "pets.csv", tmp_path / "course" / "tables")
    return start(data={"source": table})


def test_a_saved_run_names_its_table_from_its_own_folder(run, tmp_path):
    run.save(tmp_path / "course" / "pets.bprun")
    moved = (tmp_path / "course").rename(tmp_path / "shared")
    text = zipfile.ZipFile(moved / "pets.bprun").read("run.json").decode()
    assert tmp_path.name not in text
    assert Run.open(moved / "pets.bprun").experiment.data.source == str(moved / "tables" / "pets.csv")


def test_a_run_is_never_saved_over_its_table(run):
    with pytest.raises(StudioError, match="would be overwritten"):
        run.save(run.experiment.data.source)


@pytest.mark.parametrize(
    ("table", "folder", "stored"),
    [
        ("/users/ada/tables/a.csv", "/users/ada/runs", "../tables/a.csv"),
        ("/users/ada/tables/a.csv", "/users/everyone", "a.csv"),
        ("/clinic/patients/a.csv", "/users/ada", "a.csv"),
        ("/clinic/iris", "/clinic", "./iris"),
    ],
)
def test_the_stored_way_never_spells_out_the_root_or_the_home(table, folder, stored, monkeypatch):
    monkeypatch.setattr(Path, "home", lambda: Path("/users/ada"))
    assert shareable_path(Path(table), Path(folder)) == stored
