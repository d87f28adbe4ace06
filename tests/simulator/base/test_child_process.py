import os
import pickle

import pytest

from simulator import StudioError
from simulator.base.child_process import ChildProcess


@pytest.fixture
def child():
    process = ChildProcess("Working")
    yield process
    process.close()


def test_one_other_process_serves_every_call_and_is_replaced_if_it_dies(child):
    first = child.call("os:getpid")
    with pytest.raises(RuntimeError, match="ZeroDivisionError"):
        child.call("operator:truediv", 1, 0)
    assert child.call("os:getpid") == first != os.getpid()
    with pytest.raises(StudioError, match="Working stopped"):
        child.call("os:_exit", 1)
    assert child.call("operator:add", 1, 2) == 3


def test_an_interrupted_call_leaves_no_answer_for_the_next(child, monkeypatch):
    def interrupt(file):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(pickle, "load", interrupt)
        child.call("operator:add", 1, 2)
    assert child.call("operator:add", 3, 4) == 7
