"""The images that the user named: a movie's frames, or a batch of independent images."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import attrs

from claret import InputError
from claret.io import image_stem, list_images

_MASK = re.compile(r"[_-](labels|uncertainty|cp_masks|masks?)$", re.IGNORECASE)
_IMAGE = re.compile(r"[_-](img|image|raw)$", re.IGNORECASE)
_PLACE_ON_PLATE = re.compile(
    r"((?<![a-z])[a-hps]|well|site|field|pos(ition)?)[_ -]?$", re.IGNORECASE
)
"""What comes before the number of a well, as in B07, or of a site in it."""


@attrs.frozen
class Listing:
    """Files by the name that their output gets, in the order given."""

    paths: dict[str, Path]
    """Each image's file."""
    independent: bool
    """Whether each image has its own time axis. Otherwise they are consecutive frames."""
    in_folder: frozenset[str]
    """The names that were found in a folder, rather than given one by one."""
    masks: list[Path]
    """Label images in those folders, which are passed over."""

    @classmethod
    def of(cls, given: Sequence[Path], independent: bool | None) -> "Listing":
        """List the images among files and folders.

        Args:
            given: The files and folders.
            independent: Whether the images are no movie's frames. None tells it from their names.
        """
        found: list[tuple[str, Path]] = []
        masks: list[Path] = []
        for path in given:
            files = _named_files(path, path.absolute().name if len(given) > 1 else "")
            images = [(name, file) for name, file in files if not _MASK.search(name)] or files
            masks += sorted({file for _, file in files} - {file for _, file in images})
            found += images
        if len({name.rpartition("/")[2].casefold() for name, _ in found}) == len(found):
            found = [(_without_folder(name, file, given), file) for name, file in found]
        uses = Counter(name.casefold() for name, _ in found)
        paths: dict[str, Path] = {}
        taken: set[str] = set()
        for stem, file in found:
            name = stem if uses[stem.casefold()] == 1 or file in given else stem + file.suffix
            if name.casefold() in taken:
                raise InputError(f"{file}: two images would be written as {name}_labels.tif")
            paths[name] = file
            taken.add(name.casefold())
        in_folder = frozenset(name for name, file in paths.items() if file not in given)
        if independent is None:
            independent = bool(in_folder) and not _are_frames(list(paths))
        return cls(paths, independent, in_folder, masks)

    @property
    def in_order(self) -> list[str]:
        """Names that differ only in their numbers go by those: a shell lists t10 before t2."""
        if not _differ_only_in_numbers(names := list(self.paths)):
            return names
        return sorted(names, key=lambda name: [int(number) for number in re.findall(r"\d+", name)])

    def paired(self, given: Sequence[Path], option: str) -> dict[str, Path]:
        """A label image for each name. Files go by their order, and a folder's by their names."""
        if not any(map(_is_folder, given)):
            if len(given) > len(self.paths):
                raise InputError(
                    f"{option} is given {len(given)} times, for {len(self.paths)} image(s)"
                )
            return dict(zip(self.paths, given, strict=False))
        images = {path.resolve() for path in self.paths.values()}
        masks = {
            _MASK.sub("", name).casefold(): file
            for folder in given
            for name, file in _named_files(folder, "")
            if file.resolve() not in images and not name.endswith("_uncertainty")
        }
        pairs = {
            name: mask
            for name in self.paths
            if (mask := masks.get(name.casefold()) or masks.get(_IMAGE.sub("", name).casefold()))
        }
        if not pairs:
            raise InputError(
                f"{option}: no file in {given[0]} is named after an image, as NAME.tif, "
                "NAME_labels.tif or NAME_cp_masks.png are"
            )
        return pairs


def _is_folder(path: Path) -> bool:
    """A Zarr store and a folder of DICOM are images."""
    return list_images(path, recursive=True) != [path]


def _named_files(path: Path, prefix: str) -> list[tuple[str, Path]]:
    """A folder's images are named by their path within it."""
    return [
        (Path(prefix, file.relative_to(path).parent, image_stem(file)).as_posix(), file)
        if file != path
        else (image_stem(file), file)
        for file in list_images(path, recursive=True)
    ]


def _without_folder(name: str, file: Path, given: Sequence[Path]) -> str:
    """Files that lie right in a given folder need not be named after it."""
    return name.rpartition("/")[2] if file.parent in given else name


def _differ_only_in_numbers(names: Sequence[str]) -> bool:
    return len({re.sub(r"\d+", "0", name) for name in names}) == 1


def _are_frames(names: Sequence[str]) -> bool:
    """Whether files of one folder differ in one number, which is not that of a well or a site."""
    if len({name.rpartition("/")[0] for name in names}) > 1 or not _differ_only_in_numbers(names):
        return False
    parts = list(zip(*(re.split(r"(\d+)", name) for name in names), strict=True))
    before = [parts[n - 1][0] for n in range(1, len(parts), 2) if len(set(parts[n])) > 1]
    return len(before) == 1 and not _PLACE_ON_PLATE.search(before[0])
