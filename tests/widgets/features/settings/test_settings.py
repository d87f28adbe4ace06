import pytest
from PySide6.QtWidgets import QAbstractButton, QAbstractSlider, QComboBox, QLineEdit, QMenu

from simulator.settings.sources import BUILT_IN
from widgets.controls.theme import DARK, theme


def test_training_settings_change_mid_run_and_a_new_shape_restarts(studio):
    student = studio()
    form = student.window.panel("settings")
    student.trigger("by_epoch")
    student.trigger("step")
    for key, text in (("learning_rate", "0,05"), ("weight_decay", "1e-3"), ("batch_size", "16")):
        student.type(form.field(f"training.{key}").line, text)
    training = student.snapshot.model.settings.training
    assert (training.learning_rate, training.weight_decay, training.batch_size) == (0.05, 0.001, 16)
    assert student.window.shown_update == 1
    student.type(form.field("network.hidden").line, "8 4")
    student.type(form.field("network.activation").choice.lineEdit(), "Leaky ReLU, tanh")
    layers = [(layer.units, layer.activation) for layer in student.snapshot.model.network.layers]
    assert (layers, student.window.shown_update) == ([(8, "leaky_relu"), (4, "tanh"), (1, "sigmoid")], 0)


def test_a_bad_setting_is_named_and_the_run_survives(studio):
    student = studio()
    student.trigger("by_epoch")
    student.trigger("step")
    line = student.window.panel("settings").field("network.hidden").line
    student.type(line, "5, 900")
    assert "Hidden units cannot be 900" in student.window.banner.message.text()
    assert "at most 512" in student.window.banner.message.text()
    assert (line.text(), student.window.shown_update) == ("5, 3", 1)


def test_settings_that_make_no_difference_are_hidden(studio):
    student = studio()
    form = student.window.panel("settings")
    student.click(form.sections[2].more)
    assert form.field("training.momentum").widget.isVisible()
    student.choose(form.field("training.optimizer").choice, "Adam")
    assert form.field("training.beta1").widget.isVisible()
    assert not form.field("training.momentum").widget.isVisible()


def test_every_source_trains_and_draws_in_every_panel(studio):
    student = studio()
    for name in (name for name in BUILT_IN if name not in ("points", "text")):
        student.choose(student.window.panel("settings").field("data.source").choice, BUILT_IN[name].title)
        student.session.set_step_grain("epoch")
        student.trigger("step")
        for panel in ("confusion", "predictions", "boundary", "score", "loss", "quantization", "centroids"):
            if panel in student.window.workspace.applicable():
                student.panel(panel).grab()
        assert student.window.shown_update > 0
        assert student.window.banner.notice is None, name


def test_controls_have_accessible_names_and_settings_have_tooltips(studio):
    student = studio()
    form = student.window.panel("settings")
    for section in form.sections:
        student.click(section.more)
        assert all(field.widget.toolTip() for field in map(section.rows.field, section.keys))
    for kind in (QAbstractButton, QAbstractSlider, QComboBox, QLineEdit):
        for control in student.window.findChildren(kind):
            ours = control.isVisible() and not control.objectName().startswith(("qt_", "Scroll"))
            named = (
                control.accessibleName()
                or control.parent().accessibleName()
                or control.inherits("QScrollBar")
            )
            assert not ours or named or control.text(), control


@pytest.mark.parametrize("size", [(1280, 720), (1440, 900)])
def test_the_dark_theme_and_large_type_reach_the_plots_and_fit(studio, size):
    student = studio(size=size)
    student.trigger("theme_dark")
    student.trigger("presentation")
    assert student.window.panel("loss").plot.grab().toImage().pixelColor(1, 1).name() == DARK.card
    assert theme.scale > 1
    assert student.window.size().toTuple() == size
    assert student.window.transport.minimumSizeHint().width() <= size[0]


def test_the_layout_is_remembered_and_can_be_restored(studio):
    first = studio()
    first.trigger("show_centroids")
    first.window.workspace.setSizes([400, 500, 340])
    widths = first.window.workspace.sizes()
    first.window.close()
    second = studio()
    assert "centroids" not in second.window.workspace.offered()
    assert second.window.workspace.sizes() == pytest.approx(widths, abs=3)
    second.trigger("maximize")
    assert [panel.name for panel in second.window.workspace.visible_panels()] == ["network"]
    second.trigger("restore_layout")
    assert second.window.panel("centroids").isVisible()


def test_tabs_with_no_room_are_reached_through_a_menu(studio):
    student = studio()
    stage = student.window.workspace.cards["centre"]
    for name in (
        "surface",
        "compare",
        "cross_validation",
        "sweep",
        "baselines",
        "solution",
        "code",
        "network",
    ):
        student.panel(name)
    assert stage.tabs.count() < len(stage.names)
    student.click(stage.others)
    stage.others.findChild(QMenu).actions()[1].trigger()
    student.settle()
    assert stage.front.name != "network"
    assert stage.tabs.tabText(stage.tabs.currentIndex()) == stage.front.kind.title
    assert stage.tabs.sizeHint().width() <= stage.tabs.width()


def test_the_view_menu_puts_gradients_on_the_edges(studio):
    student = studio()
    student.trigger("edges_gradients")
    shown = student.window.panel("network").diagram.scene.shown
    assert shown[:37].tolist() == student.snapshot.trace.gradient.tolist()


def test_a_refused_setting_leaves_with_its_section(studio):
    student = studio(competitive={})
    line = student.window.panel("settings").field("network.hidden").line
    student.type(line, "-5")
    student.session.send(lambda run: run.change({"network": None}))
    student.settle()
    assert student.snapshot.model.architecture is None
    assert not line.isVisible()
