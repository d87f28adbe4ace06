from simulator.analysis.exercise import blank_exercise
from simulator.run import Run
from tests.widgets.text_fit.faults import text_faults


def places(student):
    return {each.name: box for each, box in zip(*numbers_and_boxes(student), strict=True)}


def numbers_and_boxes(student):
    diagram = student.panel("network").diagram
    return diagram.scene.numbers, diagram.places.boxes


def test_taking_the_biases_away_moves_no_box(studio):
    student = studio(Run(blank_exercise()), size=(1366, 720))
    before = places(student)
    student.choose(student.window.panel("book").choices["biases"], "none")
    assert all(before[name] == box for name, box in places(student).items())
    assert len(places(student)) == len(before) - 3


def test_a_blank_exercise_has_its_boxes_in_the_smallest_window(studio):
    student = studio(Run(blank_exercise()), size=(960, 540))
    assert len(places(student)) == 12 and text_faults(student.panel("network")) == []


def test_the_diagram_says_when_its_example_is_not_the_one_that_step_takes(studio):
    student = studio(Run(blank_exercise()), size=(1366, 720))
    network = student.panel("network")
    student.click(network.examples.add)
    student.session.change({"training.batch_size": 1})
    student.settle()
    assert network.sentence.text() == "This is example 2, but Step begins with example 1."
    student.trigger("step")
    assert network.examples.choice.currentText() == "example 1 of 2"
