"""The diagram of a network with feature maps.

`scene` gathers its numbers and words, `columns` places each layer by the shape of its tensor, and `arranging`
sets the columns side by side. `marks` adds what is current or selected.
"""
