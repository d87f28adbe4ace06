"""How a table's cells were read, kept with a run so that a table to predict for is read the same way."""

from simulator.schema import Section


class Conventions(Section):
    """Saved runs store these fields by name."""
