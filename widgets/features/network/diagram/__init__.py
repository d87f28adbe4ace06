"""The network diagram.

`scene_builder` makes a `Scene` off the GUI thread, and `layout` places its parts. `canvas` paints them,
through `units` and `edges`, and `view` adds the mouse and keys.

Column 0 holds the inputs, so layer i is column i + 1. Link i is the weights between columns i and i + 1.
A tile is a small picture of a unit's output over a plane of two inputs.
"""
