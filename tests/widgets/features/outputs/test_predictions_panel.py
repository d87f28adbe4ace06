def test_only_predictions_that_cannot_be_seen_are_counted_as_out_of_view(studio):
    x = [[0.0], [0.5], [1.0], [1.3], [50.0]]
    student = studio(
        data={"x": x, "y": [0.0, 0.25, 0.5, 0.75, 1.0], "task": "regression", "standardize": False},
        network={"hidden": []},
        size=(800, 1000),
    )
    student.session.edit(lambda run: run.set_values([0, 1], [1.0, 0.0]))  # each prediction is its input
    panel = student.panel("predictions")
    student.window.workspace.toggle_maximized(panel.parent())
    student.until(lambda: panel.plot.box.viewRange()[1][1] > 1.3)
    student.until(lambda: "1 out of view" in [key.text for key in panel.legend.keys])
