from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel


def form_of(student):
    return student.window.panel("settings")


def shown_texts(form):
    labels = (each for each in form.findChildren(QLabel) if each.isVisible())
    return [each.text().replace("\N{ZERO WIDTH SPACE}", "") for each in labels]


def test_a_bad_formula_stays_with_the_cursor_at_the_place_until_it_is_put_right(studio):
    student = studio()
    field = form_of(student).field("network.activation")
    student.type(field.line, "relu, x * sgmoid(x)")
    assert student.window.banner.message.text().startswith('Activation: At character 5 of "x * ▸sgmoid(x)"')
    assert (field.line.text(), field.line.cursorPosition()) == ("relu, x * sgmoid(x)", 10)
    student.qtbot.keyClick(field.choice, Qt.Key_Escape)
    assert field.line.text() == "tanh"
    student.type(field.line, "relu, max(x, 0.1*x) * sigmoid(x)")
    assert student.snapshot.model.network.layers[1].activation == "max(x, 0.1*x) * sigmoid(x)"
    assert "ReLU, max(x, 0.1*x) * sigmoid(x)" in shown_texts(form_of(student))  # too long for its field


def test_a_layer_gets_its_own_settings_which_stay_in_sight_and_outlast_new_widths(studio):
    student = studio()
    form = form_of(student)
    network = form.sections[1]
    layers = network.layer_form
    assert not layers.isVisible()
    student.click(network.more)
    student.choose(layers.choice, "Hidden 2")
    student.type(layers.field("activation").line, "max(x, 0)")
    student.type(layers.field("dropout").line, "20%")
    student.choose(layers.field("bias").choice, "off")
    student.choose(layers.field("init").choice, "He")
    student.choose(layers.field("init").choice, "as network")
    student.click(network.more)
    assert "Hidden 2: activation max(x, 0), biases off, dropout 0.2" in shown_texts(form)
    assert form.field("network.hidden").line.text() == "5, 3"
    student.type(form.field("network.hidden").line, "6, 4")
    found = [
        (each.units, each.activation, each.dropout, each.biased)
        for each in student.snapshot.model.network.layers
    ]
    assert found[:2] == [(6, "tanh", 0, True), (4, "max(x, 0)", 0.2, False)]


def test_a_new_kind_of_layer_needs_no_form_code(studio, tied):
    student = studio(network={"hidden": [4, {"kind": "tied", "units": 3}]})
    layers = form_of(student).sections[1].layer_form
    student.click(form_of(student).sections[1].more)
    student.choose(layers.choice, layers.choice.itemText(2))
    student.choose(layers.field("init").choice, "He")
    assert student.snapshot.model.network.layers[1].init == "he"


def test_options_appear_under_the_setting_that_they_belong_to(studio):
    student = studio()
    form = form_of(student)
    student.click(form.sections[1].more)
    student.choose(form.field("network.output").choice, "sign")
    student.type(form.field("network.step_at_zero").line, "1")
    student.click(form.sections[2].more)
    student.choose(form.field("training.loss").choice, "hinge")
    student.choose(form.field("training.schedule").choice, "step")
    student.click(form.sections[2].more)
    titles = shown_texts(form)
    assert {"Step at 0", "Loss", "Schedule", "Over epochs", "Rate factor"} <= set(titles)
    keys = ("learning_rate", "schedule", "schedule_epochs", "schedule_factor", "batch_size")
    heights = [form.field(f"training.{key}").widget.y() for key in keys]
    assert heights == sorted(set(heights))
    student.choose(form.field("training.loss").choice, "auto")
    assert student.snapshot.model.network.loss.name == "perceptron"


def test_the_first_screen_has_few_settings(studio):
    form = form_of(studio(first_screen=True))
    keys = [key for section in form.sections for key in section.keys]
    assert [key for key in keys if form.field(key).widget.isVisible()] == [
        "data.source",
        "network.hidden",
        "network.activation",
        "training.optimizer",
        "training.learning_rate",
        "training.batch_size",
        "seed",
    ]


def test_any_source_becomes_an_autoencoder_and_returns(studio):
    student = studio()
    form = form_of(student)
    student.click(form.sections[0].more)
    student.choose(form.field("data.task").choice, "autoencoder")
    assert student.snapshot.model.dataset.autoencoder
    student.choose(form.field("data.task").choice, "predict target")
    assert student.snapshot.model.dataset.classes


def test_a_held_out_loss_that_is_no_number_is_explained(studio):
    weights = [{"weights": [[1.0]], "biases": [0.0]}] * 2
    student = studio(
        data={"x": [[1.0], [2.0], [-6.0]], "y": [0.5, 1.5, 2.5], "held_out_rows": [2]},
        network={"hidden": [1], "activation": "log(x + 4)", "start": weights},
    )
    assert "no finite value at x = −6" in student.window.banner.message.text()


def test_an_idle_setting_that_blocks_an_edit_comes_into_sight(studio):
    student = studio(network={"step_at_zero": -1})
    form = form_of(student)
    student.click(form.sections[1].more)
    student.choose(form.field("network.output").choice, "step")
    assert form.field("network.step_at_zero").widget.isVisible()
    student.type(form.field("network.step_at_zero").line, "1")
    student.choose(form.field("network.output").choice, "step")
    assert student.snapshot.model.network.loss.at_zero == 1


def test_a_message_moves_no_control(studio):
    student = studio()
    line = form_of(student).field("network.hidden").line
    before = line.mapToGlobal(line.rect().center()), student.window.workspace.geometry()
    student.type(line, "900")
    assert student.window.banner.isVisible()
    assert (line.mapToGlobal(line.rect().center()), student.window.workspace.geometry()) == before
