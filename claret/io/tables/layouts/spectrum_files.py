"""A folder with one file per spectrum: two columns of text, or JCAMP-DX."""

import re
from collections.abc import Sequence
from itertools import islice, pairwise
from pathlib import Path

import numpy as np
import pandas as pd

from claret.base.data import Array
from claret.errors import InputError, listed, naming, reading
from claret.io.tables.axis import FEWEST_AXIS_POINTS, is_continuous, resample
from claret.io.tables.reader import read_text
from claret.io.tables.suffixes import JCAMP_SUFFIXES, SPECTRUM_SUFFIXES
from claret.io.tables.table import Table, numbered

_NUMBER = r'"?([+-]?(?:\d+{0}?\d*|{0}\d+)(?:[eE][+-]?\d+)?)"?'
_PAIRS = [
    re.compile(rf"^[ \t]*{number}{between}{number}[ \t,;]*$", re.MULTILINE)
    for number, between in [
        (_NUMBER.format(r"\."), r"(?:[ \t]*[,;][ \t]*|[ \t]+)"),
        (_NUMBER.format(","), r"(?:[ \t]*;[ \t]*|[ \t]+)"),
    ]
]
"""A line of two numbers, with decimal points or with decimal commas."""
_FILES_TO_JUDGE_BY = 5


def _files(folder: Path) -> list[Path]:
    found = (path for path in folder.rglob("*") if path.is_file())
    return sorted(
        path
        for path in found
        if not any(part.startswith((".", "__MACOSX")) for part in path.relative_to(folder).parts)
    )


def holds_spectra(path: Path) -> bool:
    """Whether a file is a spectrum, or a folder's text files mostly are."""
    files = _files(path) if path.is_dir() else [path]
    named = [file for file in files if file.suffix.lower() in SPECTRUM_SUFFIXES]
    if not named or 4 * len(named) < len(files):
        return False
    some = list(islice(named, 0, None, len(named) // _FILES_TO_JUDGE_BY + 1))
    return 2 * sum(map(_looks_like_spectrum, some)) >= len(some)


def _looks_like_spectrum(path: Path) -> bool:
    try:
        spectrum = _read_spectrum(path)
    except InputError:
        return path.suffix.lower() in JCAMP_SUFFIXES
    return spectrum is not None


def _read_spectrum(path: Path) -> Array | None:
    """(2, points) places and intensities; None for a file that is something else."""
    with reading(path, "a spectrum"):
        text = read_text(path)
        if path.suffix.lower() in JCAMP_SUFFIXES or text.lstrip().upper().startswith("##TITLE"):
            return _jcamp(path, text)
    found = max((list(form.finditer(text)) for form in _PAIRS), key=len)
    if len(found) < FEWEST_AXIS_POINTS:
        return None
    pairs = np.array([[m[1].replace(",", "."), m[2].replace(",", ".")] for m in found], float).T
    steps = np.diff(pairs[0])
    if not pairs[0].std() or max((steps >= 0).mean(), (steps <= 0).mean()) < 0.9:
        return None  # the first column is no axis, as in a complex signal
    for before, after in pairwise(found):
        if stray := text[before.end() : after.start()].strip():
            line = text.count("\n", 0, text.index(stray, before.end())) + 1
            raise InputError(f"{path}, line {line}: {stray[:40]!r} is not a pair of numbers")
    if (steps > 0).any() and (steps < 0).any():
        raise InputError(f"{path}: its axis both rises and falls. Save one spectrum per file")
    return pairs


def _jcamp(path: Path, text: str) -> Array:
    import jcamp

    content = jcamp.read(text.splitlines(keepends=True))
    blocks = [each for each in (content, *content.get("children", ())) if len(each.get("y", ()))]
    if len(blocks) != 1:
        raise InputError(f"{path}: it must hold one spectrum as XYDATA or XYPOINTS")
    x, y = blocks[0]["x"], blocks[0]["y"]
    if not len(x) == len(y) == blocks[0].get("npoints", len(y)):
        raise InputError(f"{path}: it has {len(y):,} points, which is not what its header says")
    return np.array([x, y], float)


def read_spectra(path: Path) -> tuple[Table, list[Path]]:
    """A row per spectrum, and the text files that are no spectra.

    The metadata are ``file``, the subfolders ``folder1``, ``folder2``, … and the parts of the
    file's name, ``name1``, ``name2``, …
    """
    root = path if path.is_dir() else path.parent
    files = _files(path) if path.is_dir() else [path]
    read = {f: _read_spectrum(f) for f in files if f.suffix.lower() in SPECTRUM_SUFFIXES}
    spectra = {file: found for file, found in read.items() if found is not None}
    others = [file for file in files if file not in spectra]
    if not spectra:
        raise InputError(f"{path}: it holds no spectrum of two columns or in JCAMP-DX")
    axis, values, notes = _on_one_axis(spectra)
    if others:
        notes.append(f"Not read as spectra: {listed((f.relative_to(root) for f in others), 5)}.")
    names = [file.relative_to(root) for file in spectra]
    table = Table(
        str(path),
        numbered([f"{place:.10g}" for place in axis]),
        pd.DataFrame(values, index=range(1, len(names) + 1)),
        notes=tuple(notes),
        samples={row: name.as_posix() for row, name in enumerate(names, 1)},
    )
    columns = {
        "file": np.array([name.as_posix() for name in names]),
        **_parts("folder", [name.parts[:-1] for name in names]),
        **_parts("name", [re.split(r"[-_ ]+", name.stem) for name in names]),
    }
    return table.with_metadata(columns), others


def _parts(heading: str, rows: Sequence[Sequence[str]]) -> dict[str, Array]:
    return {
        f"{heading}{n + 1}": np.array([row[n] if n < len(row) else "" for row in rows])
        for n in range(max(map(len, rows)))
    }


def _on_one_axis(spectra: dict[Path, Array]) -> tuple[Array, Array, list[str]]:
    """The axis of a spectrum of the usual length, as far as all of them reach."""
    axis = sorted((each[0] for each in spectra.values()), key=len)[len(spectra) // 2]
    if all(np.array_equal(each[0], axis) for each in spectra.values()):
        return axis, np.array([each[1] for each in spectra.values()]), []
    shared = np.ones(len(axis), bool)
    for file, (places, _) in spectra.items():
        shared &= (axis >= places.min()) & (axis <= places.max())
        if not is_continuous(places):
            raise InputError(
                f"{file}: it lists peaks of its own. Match all files' peaks in a table"
            )
        if shared.mean() < 0.5:
            raise InputError(
                f"{file}: it runs from {places.min():g} to {places.max():g}, which leaves the "
                f"spectra less than half of {axis.min():g} to {axis.max():g} in common"
            )
    axis, rows = axis[shared], []
    for file, spectrum in spectra.items():
        with naming(file):
            rows.append(resample(spectrum[1:], spectrum[0], axis)[0])
    note = f"The files' axes differ. All were resampled to one from {axis[0]:g} to {axis[-1]:g}."
    return axis, np.array(rows), [note]
