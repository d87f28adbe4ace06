"""What the user decides about a text to learn from."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from simulator.data.sequences.text_file import read_text
from simulator.model.model import Model
from simulator.settings.data_section import DataSettings
from simulator.settings.experiment import Experiment


@dataclass(frozen=True, slots=True)
class TextChoices:
    """A file with its encoding, or else the text itself."""

    path: Path | None = None
    encoding: str | None = None
    text: str = ""

    @classmethod
    def of(cls, data: DataSettings) -> Self:
        return cls(text=data.text) if data.text else cls(Path(data.source).expanduser(), data.encoding)

    def whole_text(self) -> str:
        return read_text(self.path, self.encoding)[0] if self.path else self.text

    def model(self, earlier: Model | None = None) -> Model:
        """The text with default settings, or with those of the `earlier` model of it."""
        keys: dict[str, object] = {"data.source": "text", "data.text": self.text}
        if self.path:
            keys = {"data.source": str(self.path), "data.task": "text", "data.encoding": self.encoding}
        return Model.build((earlier.experiment if earlier else Experiment()).changed(keys))
