from threadpoolctl import threadpool_info, threadpool_limits

from simulator.engine import blas


def counts():
    return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}


def test_training_uses_one_thread_and_gives_the_callers_count_back(start):
    run, during = start(), set()
    with threadpool_limits(2, "blas"):
        run.train(3, lambda share: during.update(each.get_num_threads() for each in blas._libraries()))
        run.metrics()
        assert (during, counts()) == ({1}, {2})


def test_accelerate_is_switched_to_one_thread_and_back(start, monkeypatch):
    class Accelerate:
        mode = 0

        def BLASGetThreading(self):
            return self.mode

        def BLASSetThreading(self, mode):
            self.mode = mode

    run, library, during = start(), Accelerate(), set()
    monkeypatch.setattr(blas, "_accelerate", lambda: library)
    run.train(3, lambda share: during.add(library.mode))
    assert (during, library.mode) == ({1}, 0)
