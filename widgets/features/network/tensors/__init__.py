"""The diagram of networks whose tensors are feature maps or sequences: what its two layouts share.

Off the GUI thread, a `TensorScene` reads one example's numbers through a `ShownPass`, as coloured `Cells`.
On the GUI thread, its `arrange` lays them out as a list of parts. `view` paints those, and adds the mouse and
keys. The parts are in `parts`, `cells`, `bars` and `heading`.
"""
