def test_wider_row_names_do_not_cover_the_first_column(studio):
    student = studio(network={"hidden": [2, 2]})  # both tables have three rows
    panel = student.panel("weights")
    student.session.select(parameter=student.snapshot.model.network.matrices[1].weights.start)
    student.settle()
    assert panel.layer.currentText() == "Hidden 2"
    assert panel.table.verticalHeader().geometry().right() < panel.table.viewport().geometry().left()
