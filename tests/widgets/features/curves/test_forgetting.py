from simulator.analysis.rivals.race import Race
from simulator.analysis.surface.chart import ParameterPath
from simulator.model.evaluation import metrics


def test_earlier_data_has_a_curve_and_the_present_datas_begin_where_it_came(studio, start):
    run = start(data={"source": "moons", "rows": 40, "keep_weights": True})
    moons = run.model
    run.train(20)
    run.change({"data.source": "circles"})
    run.train(10)
    student = studio(run)
    panel = student.panel("loss")
    forgotten = metrics(moons, run.values)
    reading = f"Two moons, earlier {forgotten['train_loss']:.3f} · {forgotten['train_accuracy']:.1%}"
    assert reading in panel.legend.accessibleName()
    spans = [
        (each.x[0], each.x[-1])
        for each in panel.prepare(student.session.view_state).chart.curves
        if not each.faint
    ]
    assert spans.count((20, 30)) == 3 and all(last < 20 for first, last in spans if first < 20)

    assert ParameterPath.of(run.snapshot()).epochs[0] == 20
    (rival,) = Race([{"training.learning_rate": 0.1}]).follow(run.snapshot())
    assert rival.snapshot.epochs == 10
