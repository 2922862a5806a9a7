"""Nikon ND2, through nd2. Each stage position is an image."""

from pathlib import Path

import attrs
import numpy as np

from claret.base.data import Array
from claret.errors import import_extra, reading
from claret.io.images.image import Image, axis_letters
from claret.io.images.image_format import ImageFormat
from claret.io.images.stored_arrays import Index


class Nd2(ImageFormat):
    suffixes = (".nd2",)

    def images(self, path: Path) -> dict[str, Image]:
        images = {}
        with import_extra("nd2", "formats").ND2File(path) as file:
            sizes = {name: length for name, length in file.sizes.items() if name != "P"}
            loops = [name for name in file.sizes if name not in "CYXS"]
            numbers = np.arange(np.prod([file.sizes[name] for name in loops], dtype=int))
            numbers = numbers.reshape([file.sizes[name] for name in loops])
            calibrated = file.is_legacy or file.metadata.channels[0].volume.axesCalibrated[0]
            spacing = file.voxel_size()._asdict() if calibrated else {}
            for position in range(file.sizes.get("P", 1)):
                frames = numbers.take(position, loops.index("P")) if "P" in loops else numbers
                source = _Frames(path, tuple(sizes.values()), frames)
                image = Image(
                    source, None, axis_letters(list(sizes)), spacing, "µm" if spacing else ""
                )
                if "T" in sizes and not file.is_legacy:
                    firsts = np.moveaxis(frames, image.axes.index("t"), 0).reshape(sizes["T"], -1)
                    stamps = [file.frame_metadata(int(n)).channels[0].time for n in firsts[:, 0]]
                    image = image.with_times([stamp.relativeTimeMs / 1000 for stamp in stamps])
                images[str(position)] = image
        return images if len(images) > 1 else {"": image}


@attrs.frozen(eq=False)
class _Frames:
    path: Path
    shape: tuple[int, ...]
    numbers: Array
    """The file's frames along the leading axes. A frame holds all channels."""

    def __getitem__(self, index: Index) -> Array:
        loops = self.numbers.ndim
        numbers = np.asarray(self.numbers[index[:loops]])
        with reading(self.path, "ND2"), import_extra("nd2", "formats").ND2File(self.path) as file:
            parts = [np.array(file.read_frame(int(n))[index[loops:]]) for n in numbers.flat]
        return np.reshape(parts, np.broadcast_to(0, self.shape)[index].shape)
