"""The arithmetic of one weight or unit in the pending update (the next to be applied), a step at a time.

Each `Step` is an equation: an expression over the run's own numbers, and the result that the engine got.
Read `forward`, `chain_rule` and `update` in that order to follow backpropagation. `explanation` joins their
steps, and `rounding` writes them out.

The letters are those of the workspace's planes, each (rows, units):

    z       the weighted sum
    normal  ẑ, which is z standardized by batch norm
    u       what the activation function f receives: γẑ + β with batch norm, and otherwise z
    h       f(u)
    keep    the mask: 0 for a dropped or silenced unit, and otherwise dropout's scaling
    a       what the unit passes on: h, masked, plus any skip connection
    da, du, dz   the loss's derivative by a, u and z. The unit's error δ is dz

A `slot` is a row's position in the batch. The `values` are the run's flat array of weights, biases and the
like, and a weight's `source` is the input or unit that it comes from. The layer "above" is the next one
towards the output.
"""
