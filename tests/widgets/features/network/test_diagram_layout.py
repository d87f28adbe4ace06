from widgets.features.network.diagram.unit_labels import unit_labels


def test_edges_stand_for_the_right_weights_after_batch_norm_moves_them(studio):
    student = studio(network={"hidden": [3, 3], "bias": False, "batch_norm": True})
    diagram = student.panel("network").diagram
    assert diagram.places.indices[1][0, 0] == 12
    student.session.change({"network.batch_norm": False})
    student.settle()
    assert diagram.places.indices[1][0, 0] == 6


def test_no_reading_lies_on_a_map_of_weights(studio):
    student = studio(data={"source": "digits"}, network={"hidden": [8, 40, 8]}, size=(1366, 768))
    diagram = student.panel("network").diagram
    layout, scene = diagram.places, diagram.scene
    labels = [
        each
        for at, column in enumerate(scene.columns)
        for each in unit_labels(scene, layout, at, range(column.count))
    ]
    assert any(each.line[0].startswith(("z", "a")) for each in labels) and len(layout.heat_maps) == 3
    assert not any(label.box.intersects(box) for label in labels for box in layout.heat_maps.values())
