"""What "auto" means in the `[data]` section, once the rows are known."""

from simulator.base.schema import with_automatic
from simulator.data.dataset import Dataset
from simulator.settings.data_section import DataSettings, kind_of


def resolve_data_settings(
    data: DataSettings, dataset: Dataset, seed: int, *, supervised: bool, stops_early: bool
) -> DataSettings:
    """The `[data]` section with each "auto" replaced by the value that suits these rows."""
    kind = "exact" if dataset.exercise else kind_of(data)
    held_out = dataset.own_held_out_share or {"exact": 0.0, "generated": 0.5, "real": 0.25}[kind]
    return with_automatic(
        data,
        seed=seed,
        rows=data.row_count,
        held_out=held_out if supervised else 0.0,
        validation=0.2 if supervised and stops_early else 0.0,
        standardize=kind != "exact" and not dataset.symbols,
        length=dataset.sequence.length if dataset.sequence else "auto",
    )
