"""One slice of an overlay as pixels that keep their place in the patient, for DICOM."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from claret import Array
from claret_mrsi.maps.overlay import NECROSIS_COLOR, Overlay
from claret_mrsi.maps.slice_view import SliceView

_PIXELS, _MARGIN, _BAR = 512, 6, (12, 110)


def overlay_image(overlay: Overlay, z: int) -> tuple[Array, SliceView]:
    """(rows, columns, 3) bytes with the sides, the color bar and the warning, and their view."""
    view = SliceView.of(overlay.scan.affine, overlay.scan.grid, z, overlay.anatomy, _PIXELS)
    picture = Image.fromarray(view.blend(overlay.colors[:, :, z], overlay.anatomy))
    pen, font, (width, height) = ImageDraw.Draw(picture), ImageFont.load_default(13), picture.size
    right, bottom = width - _MARGIN, height - _MARGIN

    def write(text: str, x: float, y: float, anchor: str, color: tuple[int, ...] = ()) -> None:
        fill = color or (255, 255, 255)
        pen.text((x, y), text, fill, font, anchor, stroke_width=1, stroke_fill="black")

    write(overlay.title.replace("–", "-"), _MARGIN, _MARGIN, "la")
    write(f"Slice z = {z}", right, _MARGIN, "ra")
    write("Research only. Not for diagnosis.", _MARGIN, bottom, "ld")
    if overlay.necrosis.any():
        color = tuple(round(255 * share) for share in NECROSIS_COLOR[:3])
        write("Necrosis", _MARGIN, bottom - 16, "ld", color)
    places = [(_MARGIN, height / 2), (right, height / 2), (width / 2, _MARGIN), (width / 2, bottom)]
    for letter, place, anchor in zip(view.sides, places, ("lm", "rm", "ma", "md"), strict=False):
        write(letter, *place, anchor)
    low, high = overlay.limits
    bar = np.rint(255 * overlay.scale(np.linspace(high, low, _BAR[1]))[:, None, :3])
    left, top = right - _BAR[0], bottom - _BAR[1]
    picture.paste(Image.fromarray(bar.astype(np.uint8)).resize(_BAR), (left, top))
    write(f"{high:.3g}", left - 3, top, "ra")
    write(f"{low:.3g}", left - 3, bottom, "rd")
    return np.asarray(picture), view
