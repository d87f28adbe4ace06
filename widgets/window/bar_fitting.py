"""How a bar makes do with less room: it shows fewer parts, and never cuts one."""

from collections.abc import Collection, Iterable, Mapping


def parts_that_fit(
    widths: Mapping[str, int], left_out_first: Iterable[Collection[str]], room: int
) -> set[str]:
    """The names of the parts to show, after leaving out one group after another until the rest fit."""
    shown = set(widths)
    for group in left_out_first:
        if sum(widths[part] for part in shown) <= room:
            break
        shown.difference_update(group)
    return shown
