"""The U-Net (Ronneberger et al. 2015), as matrix products in NumPy.

It has four levels, from a half to a sixteenth of the resolution, and works on squares of 2 × 2
pixels. `tests/benchmarks/train_nuclei.py` makes its weights.
"""

from functools import cache
from pathlib import Path

import numpy as np

from claret import Array
from claret.runtime import kernel, parallel_runs

STRIDE = 16
"""A shift of the input by this many pixels shifts the output and changes nothing else."""
_LEVELS = 4
_PIXELS_AT_ONCE = 512
"""Their windows stay in the processor's cache."""
_PIXELS_PER_TASK = 2**14


@cache
def _weights() -> dict[str, Array]:
    with np.load(Path(__file__).with_name("weights.npz")) as stored:
        return {name: np.ascontiguousarray(stored[name], np.float32) for name in stored}


def predict(inputs: Array) -> Array:
    """(4, images, y, x) from (images, y, x, 4) of `network_input`.

    For each pixel: the log odds that it lies in a nucleus; the flow toward that nucleus's center
    along y and x, which has the length 1 on the outline; and the log of its radius over 10 pixels.
    """
    count, height, width, _ = inputs.shape
    if height % 2 or width % 2:
        inputs = np.pad(inputs, [(0, 0), (0, height % 2), (0, width % 2), (0, 0)], "edge")
    rows, columns = inputs.shape[1] // 2, inputs.shape[2] // 2
    x = inputs.reshape(count, rows, 2, columns, -1).swapaxes(2, 3).reshape(count, rows, columns, -1)
    skips = []
    for level in range(_LEVELS):
        x = _layer(f"encode{level}", _layer(f"down{level}", x, stride=2 if level else 1))
        skips.append(x)
    for level in range(_LEVELS - 1, 0, -1):
        x = _layer(f"up{level}", x + _layer(f"refine{level}", x))
        _add_enlarged(x, skips[level - 1])
        x = _layer(f"decode{level}", skips[level - 1])
    squares = _layer("head", x, floor=-np.inf).reshape(count, rows, columns, -1, 2, 2)
    outputs = squares.transpose(3, 0, 1, 4, 2, 5).reshape(-1, count, 2 * rows, 2 * columns)
    return outputs[..., :height, :width]


def _layer(name: str, x: Array, stride: int = 1, floor: float = 0.0) -> Array:
    return convolution(x, _weights()[name], _weights()[f"{name}_bias"], stride, floor)


def convolution(x: Array, matrix: Array, bias: Array, stride: int, floor: float) -> Array:
    """max(floor, windows @ matrix + bias) for (images, y, x, channels), with zeros around them."""
    count, height, width, channels = x.shape
    x, size = np.ascontiguousarray(x), round((len(matrix) / channels) ** 0.5)
    out = np.empty((count, -(-height // stride), -(-width // stride), len(bias)), np.float32)
    pixels = out.reshape(-1, len(bias))

    def fill(run: slice) -> None:
        windows = np.empty((_PIXELS_AT_ONCE, len(matrix)), np.float32)
        for start in range(run.start, run.stop, _PIXELS_AT_ONCE):
            part = pixels[start : min(start + _PIXELS_AT_ONCE, run.stop)]
            _gather(x, size, stride, start, windows[: len(part)])
            np.matmul(windows[: len(part)], matrix, out=part)
            _activate(part, bias, np.float32(floor))

    parallel_runs(fill, len(pixels), _PIXELS_PER_TASK)
    return out


@kernel
def _gather(x: Array, size: int, stride: int, start: int, windows: Array) -> None:
    """A row of `windows` for each output pixel from `start` on."""
    _, height, width, channels = x.shape
    rows, columns = -(-height // stride), -(-width // stride)
    source, target, length = x.ravel(), windows.ravel(), size * channels
    for n in range(len(windows)):
        line, column = divmod(start + n, columns)
        image, row = divmod(line, rows)
        left = column * stride - size // 2
        first, last = max(-left, 0) * channels, min(width - left, size) * channels
        for i in range(size):
            y, to = row * stride - size // 2 + i, (n * size + i) * length
            if not 0 <= y < height or last - first < length:
                target[to : to + length] = 0
            if 0 <= y < height:
                # Unsigned indices need no check for negative values, so that this is one copy.
                at, into = ((image * height + y) * width + left) * channels + first, to + first
                for k in range(last - first):
                    target[np.uint64(into + k)] = source[np.uint64(at + k)]


@kernel(fastmath={"nnan", "nsz"})
def _activate(values: Array, bias: Array, floor: np.float32) -> None:
    for n in range(len(values)):
        for c in range(len(bias)):
            values[n, c] = max(values[n, c] + bias[c], floor)


@kernel
def _add_enlarged(coarse: Array, fine: Array) -> None:
    for image, y, x in np.ndindex(fine.shape[:3]):
        for c in range(fine.shape[3]):
            fine[image, y, x, c] += coarse[image, y // 2, x // 2, c]
