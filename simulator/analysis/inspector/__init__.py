"""The arithmetic of one weight or unit in the pending update (the next to be applied), a step at a time.

Each `Step` is an equation: an expression over the run's own numbers, and the result that the engine got.
Nothing here knows what kind a layer is. Read the modules in this order:

    arithmetic    expressions and steps
    derivations   the reason for each kind of step
    tape_index    where each number comes from and goes, through any copies
    reader        the numbers of a pass as named terms, with the symbols that the tape gives them
    operations/   how each kind of operation words its forward and backward arithmetic
    worded_tape   a network's operations, each with its wording
    chain_rule    the two rules that join them up: an error is the sum over whatever used the value, and a
                  weight's gradient is the sum over its uses, which `parameter_uses` finds
    matrix_form   the same two rules, for a whole batch
    update        from the gradient to the new value, at the rate that `schedule` finds
    explanation   all the steps for one subject
    rounding      a step as text
    nudge         what a small change really does, beside what the gradient predicts

A tensor's "error" is the loss's derivative by it, times the notation's sign. A `slot` is a row's position in
the batch, a `cell` is a position in a tensor's flattened row, and a `role` is what an operand is to its
operation, such as "x" or "weights".
"""
