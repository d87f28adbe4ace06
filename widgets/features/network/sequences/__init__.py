"""The diagram of a network on sequences. One layer is in detail, and what has no room is folded.

`scene` picks the layout by the shape of the tensors in focus: `unrolled` for those that belong to one step,
and `chain` for those that hold every step.
"""
