"""The worked solution: every number of one or several updates, put in order from the inspector's steps.

Nothing here does any arithmetic of its own. Read the modules in this order:

    document   headings, lines, tables and equations: what every format is written from
    symbols    which unit or weight a symbol belongs to
    limits     what is written number by number, what as matrices, and what is refused
    given      the exercise itself, with given_numbers, and given_shapes for maps and sequences
    reading    the inspector's view of the update
    passes     forward, loss and backward; cells does the same for maps and sequences
    updates    from the gradients to the new weights, and the turns of a competitive layer
    worked     the whole solution
    sheets     question sheets with other numbers, and their answer key
    latex, markdown   the document as text. The window and the PDF are drawn in `widgets`
"""
