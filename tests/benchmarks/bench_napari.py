"""From the end of a stroke to its prediction on the screen. Run it under ``xvfb-run``."""

import os
import sys
import time

import numpy as np
from scipy import ndimage

from claret_nuclei import simulate


def strokes(user, shape, nuclei):
    [frame] = simulate(shape, nuclei=nuclei)
    user.viewer.add_image(frame.image)
    widget = user.open_widget("Segment nuclei")
    user.viewer.reset_view()
    truth = frame.labels[user.viewer.dims.current_step[: len(shape) - 2]]
    rng, predictions, times = np.random.default_rng(0), [], []
    places = {
        "Paint object": np.argwhere(ndimage.distance_transform_edt(truth > 0) > 4),
        "Paint background": np.argwhere(ndimage.distance_transform_edt(truth == 0) > 6),
    }
    start = time.perf_counter()
    user.press("Paint object")
    preparing = time.perf_counter() - start
    widget.painting.predicted.connect(lambda: predictions.append(time.perf_counter()))
    for brush, points in [*places.items()] * 6:
        user.press(brush)
        point, count = rng.choice(points), len(predictions)
        user.stroke(point - 2, point + 2, wait=False)
        start = time.perf_counter()
        user.wait()
        user.viewer.window._qt_viewer.canvas.native.repaint()
        if len(predictions) > count:
            times.append(time.perf_counter() - start)
    print(
        f"A stroke on {' × '.join(map(str, shape))}: median {np.median(times):.2f} s, "
        f"slowest {max(times):.2f} s of {len(times)}; preparing {preparing:.2f} s",
        flush=True,
    )
    user.clear()


if __name__ == "__main__":
    if sys.platform == "linux" and not os.environ.get("DISPLAY"):
        os.execvp("xvfb-run", ["xvfb-run", "-a", sys.executable, "-m", __spec__.name])
    from tests.claret_napari.user import User

    user = User((1400, 900))
    strokes(user, (1024, 1024), 1200)
    strokes(user, (1024, 1024), 300)
    strokes(user, (32, 256, 256), 150)
    user.viewer.close()
