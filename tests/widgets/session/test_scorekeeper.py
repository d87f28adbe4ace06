from widgets.session.scorekeeper import Scorekeeper


def test_a_costly_network_is_rough_at_first_and_then_exact_for_every_step_of_its_update(qtbot, start):
    run = start(data={"source": "shifted_digits"})
    run.advance(9)
    keeper = Scorekeeper()
    assert keeper.for_the_window(run.snapshot(), playing_fast=True).is_rough and not keeper.busy
    assert keeper.for_the_window(run.snapshot(), playing_fast=False).is_rough
    qtbot.waitUntil(keeper.has_news)
    run.step("neuron")
    exact = keeper.for_the_window(run.snapshot(), playing_fast=False)
    assert not (exact.is_rough or keeper.busy) and exact.metrics == run.metrics()
    run.step("batch")
    assert keeper.for_the_window(run.snapshot(), playing_fast=True).is_rough


def test_a_paused_window_ends_with_the_metrics_of_every_row(studio, start):
    run = start(data={"source": "shifted_digits"})
    run.advance(9)
    assert studio(run).snapshot.metrics == run.metrics()
