def test_edges_stand_for_the_right_weights_after_batch_norm_moves_them(studio):
    student = studio(network={"hidden": [3, 3], "bias": False, "batch_norm": True})
    diagram = student.panel("network").diagram
    assert diagram.places.indices[1][0, 0] == 12
    student.session.change({"network.batch_norm": False})
    student.settle()
    assert diagram.places.indices[1][0, 0] == 6
