from concurrent.futures import ThreadPoolExecutor

import pytest
from threadpoolctl import threadpool_info

from simulator.engine import blas


def counts():
    return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}


@pytest.fixture
def two_threads():
    before = [(library, library.get_num_threads()) for group in blas._libraries() for library in group]
    blas._set([(library, 2) for library, _ in before])
    yield
    blas._set(before)


def test_training_on_any_thread_uses_one_blas_thread_and_gives_the_count_back(start, two_threads):
    def train():
        during = set()
        start().train(3, lambda share: during.update(counts()))
        return during, counts()

    assert train() == ({1}, {2})
    with ThreadPoolExecutor(1) as other:
        assert other.submit(train).result() == ({1}, {2})
        assert train() == ({1}, {2})


def test_the_count_comes_back_when_the_last_of_two_threads_leaves(two_threads):
    with ThreadPoolExecutor(1) as other:
        with blas.one_blas_thread:
            other.submit(blas.one_blas_thread.__enter__).result()
        assert other.submit(counts).result() == {1}
        other.submit(blas.one_blas_thread.__exit__).result()
    assert counts() == {2}


def test_accelerate_is_switched_to_one_thread_and_back(start, monkeypatch):
    class Framework:
        mode = 0

        def BLASGetThreading(self):
            return self.mode

        def BLASSetThreading(self, mode):
            self.mode = mode

    run, framework, during = start(), Framework(), set()
    monkeypatch.setattr(blas, "_libraries", lambda: ([], [blas._Accelerate(framework)]))
    run.train(3, lambda share: during.add(framework.mode))
    assert (during, framework.mode) == ({1}, 0)
