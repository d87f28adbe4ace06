import numpy as np


def test_no_panel_shows_anything_of_sealed_labels(studio, start):
    x = np.random.default_rng(0).normal(size=(30, 2))
    pictures = []
    for held_out_label in (0, 1):
        y = np.where(np.arange(30) < 20, x[:, 0] > 0, held_out_label) * 1.0
        run = start(data={"x": x, "y": y, "held_out_rows": range(20, 30)}, network={"hidden": [2]})
        run.train(20)
        run.sealed = True
        student = studio(run)
        names = student.window.workspace.applicable()
        pictures.append({name: student.panel(name).grab().toImage() for name in names})
        pictures[-1]["transport"] = student.window.transport.grab().toImage()
    assert [name for name, picture in pictures[0].items() if picture != pictures[1][name]] == []
