"""The network diagram.

`scene_builder` makes a `Scene` off the GUI thread, and `layout` places its parts. `canvas` paints them,
through `units` and `edges`, and `view` adds the mouse and keys. `size_buttons` adds and
removes units. In an exercise, the three `exercise_` modules give each number a box to type in.

Column 0 holds the inputs, and each stepping stop that is a vector has a column after it. A link is a block of
weights between two columns. A block with several uses may be in several links.
A tile is a small picture of a unit's output over a plane of two inputs.
"""
