"""Chooses the image series to draw a scan's maps on."""

import re
from collections.abc import Sequence

import attrs
import numpy as np

from claret import InputError
from claret.io import Image, dicom_images
from claret_mrsi.exports.series import ExportSeries
from claret_mrsi.formats.headers import digest
from claret_mrsi.maps.slice_view import SliceView, as_anatomy
from claret_mrsi.scan import Scan

_NO_ANATOMY = re.compile(
    r"locali[sz]|scout|survey|(?<![a-z])(loc|adc|fa|mip|tof|asl|cbf|cbv|epi)(?![a-z])|dwi|dti|diff"
    r"|trace|perf|bold|fmri|ep2d|field_?map|b[01]_?map|calib|projection|screen",
    re.IGNORECASE,
)
_CONTRASTS = ("flair|dark.?fluid|tirm", "t2", "t1|mprage|bravo")
"""In the order in which they show the extent of a glioma."""
_SHARP_MM = 2.0
"""An image whose pixels are coarser than this in the scan's plane is a poor background."""


@attrs.frozen(eq=False)
class Anatomy:
    """One volume of a series, unread."""

    series: ExportSeries
    image: Image

    @property
    def is_structural(self) -> bool:
        """False for localizers, diffusion, perfusion, phase and the like."""
        words = f"{self.series.description} {self.series.text('ImageType')}"
        plain = self.image.length("t") == 1 and self.image.meta["component"] in ("", "magnitude")
        return plain and not _NO_ANATOMY.search(words)

    def shares_coordinates(self, scan: Scan) -> bool:
        """Where either states no frame of reference, their one examination must do."""
        own = digest(self.series.text("FrameOfReferenceUID"))
        return len({own, scan.frame_of_reference} - {None}) < 2

    def coverage(self, scan: Scan) -> float:
        """The share of the excited voxels that it shows."""
        assert scan.affine is not None and self.image.affine is not None
        to_image = np.linalg.solve(self.image.affine, scan.affine)
        places = np.argwhere(scan.excited) @ to_image[:3, :3].T + to_image[:3, 3]
        ends = np.array([self.image.length(axis) for axis in "xyz"]) - 0.5
        return float(((places >= -0.5) & (places <= ends)).all(axis=1).mean())

    def merit(self, scan: Scan) -> tuple[float, ...]:
        assert scan.affine is not None and self.image.affine is not None
        plane = SliceView.of(scan.affine, scan.grid, 0).to_world[:3, :2]
        steps = self.image.affine[:3, :3].T @ (plane / np.linalg.norm(plane, axis=0))
        pixel_mm = float(np.linalg.norm(steps, 2))
        contrast = [bool(re.search(each, self.series.description, re.I)) for each in _CONTRASTS]
        covered = round(4 * self.coverage(scan))
        return self.is_structural, covered, -max(pixel_mm, _SHARP_MM), *contrast, -pixel_mm


def candidates(examination: Sequence[ExportSeries]) -> list[Anatomy]:
    """The placed gray volumes among an examination's series."""
    found = []
    for series in (each for each in examination if each.holds_mr_images):
        try:
            images = dicom_images(series.files)
        except InputError:
            continue
        found += [
            Anatomy(series, image)
            for image in images.values()
            if not image.meta["unplaced"] and "s" not in image.axes
            if abs(np.linalg.det(image.placement())) > 0
        ]
    return found


def choose_anatomy(scan: Scan, offered: Sequence[Anatomy]) -> tuple[Image | None, list[str]]:
    """The best image that shares the scan's coordinates and can be read, and what was chosen."""
    if scan.affine is None:
        return None, []
    aligned = [each for each in offered if each.shares_coordinates(scan)]
    fitting = [each for each in aligned if each.coverage(scan) > 0]
    fitting.sort(key=lambda each: each.merit(scan), reverse=True)
    notes = []
    for each in fitting:
        try:
            image = as_anatomy(each.image)
        except InputError:
            notes.append(f"The images of {each.series} are damaged or incomplete.")
            continue
        rivals = (c for c in fitting if c.series is not each.series and c.is_structural)
        others = dict.fromkeys(str(rival.series) for rival in rivals)
        more = f" These would fit too: {', '.join(others)}." if others else ""
        return image, [*notes, f"The anatomy is {each.series}.{more}"]
    if offered and not aligned:
        cause = "the images have another frame of reference, so the patient may have moved"
    else:
        cause = "no image of this examination shows the scan's place"
    return None, [*notes, f"There is no anatomy: {cause}."]
