def rows(panel):
    table = panel.table
    return [[table.item(i, j).text() for j in range(table.columnCount())] for i in range(table.rowCount())]


def test_the_check_passes_catches_a_planted_mistake_and_is_never_stale(studio):
    student = studio(data={"source": "xor"}, network={"hidden": [3, 2], "activation": ["relu", "tanh"]})
    panel, outcomes = student.window.panel("gradient_check"), []
    panel.finished.connect(outcomes.append)
    student.trigger("check_gradients")
    assert panel.verdict.text() == "✓ Passed: 20 gradients agree."
    assert [(row[0], row[1], row[4]) for row in rows(panel)] == [
        ("Hidden 1", "9", "3"),
        ("Hidden 2", "8", "0"),
        ("Output", "3", "0"),
    ]
    assert "kink" in panel.notes.text() and "autograd" in panel.worst.text()
    assert len(panel._curve.getData()[0]) == 12

    student.trigger("by_neuron")
    student.trigger("step")  # the cursor moves, and the gradients stay
    student.choose(panel.mistake, "Forget f′ in Hidden 2")
    assert panel.verdict.text() == "✗ Failed: the gradients first go wrong in Hidden 2."
    assert [row[3][0] for row in rows(panel)] == ["✗", "✗", "✓"]
    assert outcomes == [True, False]
    student.click(
        panel.table.viewport(), panel.table.visualItemRect(panel.table.item(1, 0)).center().toPointF()
    )
    assert student.session.selection.parameter == panel.result.worst.index

    student.trigger("by_epoch")
    student.trigger("play")
    student.until(lambda: student.snapshot.update > 0 and not rows(panel))
    assert "Pause" in panel.verdict.text()
    student.click(panel.again)
    assert panel.result.update == student.snapshot.update > 0


def test_zero_gradients_earn_no_tick_with_or_without_a_planted_mistake(studio):
    student = studio(data={"source": "xor"}, network={"hidden": [3], "init": "zeros"})
    panel, outcomes = student.window.panel("gradient_check"), []
    panel.finished.connect(outcomes.append)
    student.trigger("check_gradients")
    for mistake in ("No planted mistake", "Forget f′ in Hidden 1"):
        student.choose(panel.mistake, mistake)
        assert panel.verdict.text() == "Nothing was tested: every gradient is 0."
        assert {text for row in rows(panel) for text in row[2:4]} == {"not tested"}
    assert not outcomes
