"""What the user has chosen for a folder. It outlasts the page and the server."""

import contextlib
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from claret.io import staged

OWN_FOLDER = ".claret-workbench"


class Pairing(BaseModel):
    """The keys of the series that the user chose for a scan of an export."""

    anatomy: str | None = None
    water: str | None = None


class Settings(BaseModel):
    """Scans and classes are given by name."""

    organ: str | None = None
    """A packaged suite. Until one is chosen, the spectra tell."""
    expert: dict[str, dict[str, Any]] = {}
    """By organ, the expert panel's fields as they were typed."""
    classes: list[str] = []
    """The further classes in the order in which they came, which gives each its digit."""
    is_tumor: dict[str, bool] = {}
    skipped_scans: list[str] = []
    skipped_classes: list[str] = []
    mixed_protocols: bool = False
    pairings: dict[str, Pairing] = {}

    @classmethod
    def read(cls, root: Path) -> "Settings":
        try:
            return cls.model_validate_json((root / OWN_FOLDER / "settings.json").read_bytes())
        except (OSError, ValidationError):
            return cls()

    def write(self, root: Path) -> None:
        """A folder that cannot be written to, as on a CD, can still be read."""
        with contextlib.suppress(OSError), staged(root / OWN_FOLDER / "settings.json") as scratch:
            scratch.write_text(self.model_dump_json(indent=1), "utf-8")
