import errno
import os
import subprocess
import sys

import pytest

from simulator import Run, StudioError
from simulator.base.errors import Cancelled
from simulator.storage.atomic import write_atomically

HALFWAY = """
import sys, time
from pathlib import Path
from simulator import Run

def wait(share):
    if share > 0.5:
        print("halfway", flush=True)
        time.sleep(60)

Run.open(sys.argv[1]).save(Path(sys.argv[1]), wait)
"""


@pytest.fixture
def saved(start, tmp_path):
    run, path = start(), tmp_path / "run.bprun"
    run.train(30)
    run.save(path)
    return run, path, path.read_bytes()


def test_a_killed_save_leaves_the_old_file_whole(saved, pytestconfig):
    _, path, old = saved
    command = [sys.executable, "-c", HALFWAY, path]
    with subprocess.Popen(command, cwd=pytestconfig.rootpath, stdout=subprocess.PIPE, text=True) as child:
        assert child.stdout.readline() == "halfway\n"
        child.kill()
    assert path.read_bytes() == old
    assert Run.open(path).update == 30


def test_a_save_with_no_room_leaves_the_old_file_and_nothing_else(saved):
    resource = pytest.importorskip("resource")
    run, path, old = saved
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    for room in (0, len(old) // 2, len(old) - 1):
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
        try:
            with pytest.raises(StudioError, match="Cannot write"):
                run.save(path)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        assert (path.read_bytes(), list(path.parent.iterdir())) == (old, [path])


def test_a_disk_that_reports_it_is_full_only_at_the_end(saved, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    run, path, old = saved
    run.train(1)
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(StudioError, match="No space left"):
        run.save(path)
    assert (path.read_bytes(), list(path.parent.iterdir())) == (old, [path])


def test_a_cancelled_save_leaves_the_old_file(saved):
    def cancel(share):
        raise Cancelled

    run, path, old = saved
    with pytest.raises(Cancelled):
        run.save(path, cancel)
    assert (path.read_bytes(), list(path.parent.iterdir())) == (old, [path])


@pytest.mark.skipif(sys.platform == "win32", reason="links and modes are POSIX's")
def test_a_link_stays_a_link_and_a_private_file_private(tmp_path):
    (real := tmp_path / "real").touch(0o600)
    (link := tmp_path / "link").symlink_to(real)
    write_atomically(link, "η")
    assert (link.is_symlink(), real.read_bytes(), real.stat().st_mode & 0o777) == (True, "η".encode(), 0o600)


@pytest.mark.parametrize("name", [".", "missing/file"])
def test_a_place_that_cannot_be_written_is_named(tmp_path, name):
    with pytest.raises(StudioError, match="Cannot write"):
        write_atomically(tmp_path / name, b"")


def test_a_save_clears_what_killed_saves_left_and_nothing_else(tmp_path):
    left = [".run.bprun.0123abcd.part", ".old.csv.0123abcd.part"]
    kept = [".busy.csv.0123abcd.part", "film.part", ".notes.part"]
    for name in (*left, *kept):
        (tmp_path / name).write_text("half")
    for name in (left[1], *kept[1:]):
        os.utime(tmp_path / name, (0, 0))
    write_atomically(tmp_path / "run.bprun", "whole")
    assert {each.name for each in tmp_path.iterdir()} == {"run.bprun", *kept}
