import os

import pytest

from simulator.base.errors import Cancelled, StudioError
from simulator.model.torch_process import TorchProcess


@pytest.fixture
def process():
    made = TorchProcess()
    yield made
    made.close()


def test_one_other_process_answers_every_call_and_is_replaced_if_it_dies(process):
    assert not process.started
    first = process.call("os:getpid")
    assert os.getpid() != first == process.call("os:getpid")
    with pytest.raises(StudioError, match="could not be loaded"):
        process.call("no_such_module:function")
    with pytest.raises(StudioError, match="PyTorch failed: ZeroDivisionError"):
        process.call("operator:truediv", 1, 0)
    with pytest.raises(StudioError, match="PyTorch stopped before it answered"):
        process.call("os:_exit", 1)
    assert process.call("os:getpid") != first


def test_neither_cancelling_nor_closing_waits_for_an_answer(process):
    def cancel(_):
        raise Cancelled

    process.call("os:getpid")
    busy = process.submit("time:sleep", 3600)
    with pytest.raises(Cancelled):
        process.call("os:getpid", progress=cancel)
    process.close()
    assert busy.cancelled() or isinstance(busy.exception(), StudioError)
