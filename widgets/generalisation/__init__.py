"""The pieces of the panels that ask how well a network does on rows that it has not seen."""
