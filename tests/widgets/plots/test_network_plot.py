from widgets.controls.theme import theme
from widgets.plots import network_plot


def test_the_boundary_is_computed_again_only_when_it_would_differ(studio, monkeypatch):
    student, computed = studio(), []
    student.session.set_pace("phase")
    student.trigger("step")
    original = network_plot.network_drawing

    def noting(model, values, *rest):
        computed.append((values.tolist(), theme.colours))
        return original(model, values, *rest)

    monkeypatch.setattr(network_plot, "network_drawing", noting)
    student.trigger("step")
    assert computed == []
    student.session.seek(1)
    student.settle()
    assert computed[-1] == (student.snapshot.values.tolist(), theme.colours)
    student.trigger("theme_dark")
    assert computed[-1] == (student.snapshot.values.tolist(), theme.colours)
