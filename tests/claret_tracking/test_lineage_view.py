import io

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from claret_tracking import DetectionTable, Lineage
from claret_tracking.report import report_page
from tests.browser import open_offline

DOUBTS = {"b7": 0.4, "a3": 0.8996, "b12": 0.89999}


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    """Two cells that move side by side, a hair apart, for 20 frames."""
    rows = [(f"{n}{t}", 5 * t, y, 10.0 * t) for t in range(20) for n, y in (("a", 0), ("b", 0.6))]
    table = DetectionTable.read(pd.DataFrame(rows, columns=["id", "t", "y", "x"]))
    confidence = np.array([(DOUBTS | {"a9": 0.9}).get(name, 1) for name in table.ids])
    lineage = Lineage(table.detections, np.maximum(np.arange(40) - 2, -1), confidence)
    report_page("cells", table, lineage).write(path := tmp_path_factory.mktemp("view") / "r.html")
    return path


def chosen(page):
    return page.inner_text("#lineage-status").removeprefix("Cell ").partition(":")[0]


def test_every_doubtful_link_is_visited_and_can_be_clicked(browser, report):
    page, visited = open_offline(browser, report), []
    for _ in range(4):
        page.click("#lineage-doubt", delay=100)
        visited.append(chosen(page))
    assert visited == [*DOUBTS, "b7"]
    page.click("#lineage-links tbody tr:last-child", delay=100)
    assert "Cell b12: parent b11 (confidence 0.899)" in page.inner_text("#lineage-status")
    assert page.inner_text("#lineage-now") == "t = 60"


def test_zoom_parts_close_cells_and_the_tree_has_a_time_axis(browser, report):
    page = open_offline(browser, report)

    def axis():
        picture = Image.open(io.BytesIO(page.locator("#lineage-tree").screenshot())).convert("L")
        return np.array(picture)[10:-10, 5 : picture.width * 7 // 100] > 90

    whole = axis()
    assert np.count_nonzero(np.diff(whole.any(axis=1).astype(int)) == 1) >= 9  # numbers
    page.fill("#lineage-find", "a10")
    for _ in range(8):
        page.click("#lineage-in")
    assert (axis() != whole).any()
    side = page.locator("#lineage-space").bounding_box()["width"]
    apart = side * 0.6 / (190 * 1.08) * 1.6**8
    page.click("#lineage-space", position={"x": side / 2, "y": side / 2 + apart})
    assert chosen(page) == "b10"
    page.mouse.down()
    page.mouse.move(300, 300, steps=3)
    page.mouse.up()
    assert chosen(page) == "b10"  # a drag chooses nothing
