"""From a key press to the next painted frame, on a fully labeled 32 × 32 × 8 scan."""

import statistics
import tempfile
import time
from pathlib import Path

import claret_mrsi as mrsi
from tests.benchmarks.harness import seconds
from tests.browser import chromium
from tests.claret_workbench.server import open_page, serving

UNTIL_PAINTED = """async (key) => {
  const heading = document.getElementById("voxel"), before = heading.textContent;
  const start = performance.now();
  document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
  const loading = () => document.getElementById("lacking").textContent.includes("Loading");
  while (heading.textContent === before || loading()) await new Promise((go) => setTimeout(go, 1));
  await new Promise((go) => requestAnimationFrame(() => setTimeout(go)));
  return performance.now() - start;
}"""

with tempfile.TemporaryDirectory() as folder:
    mrsi.write_patient(mrsi.simulate_patient(grid=(32, 32, 8), points=1024), Path(folder), "sub-1")
    with serving(folder) as server, chromium() as browser:
        pages = []
        print(
            f"opening the scan: {seconds(lambda: pages.append(open_page(browser, server))):.1f} s"
        )
        ahead = "performance.getEntriesByType('resource').filter(e => e.name.includes('api/slice'))"
        start = time.perf_counter()
        while pages[0].evaluate(f"{ahead}.length") < 8:
            time.sleep(0.05)
        print(f"the other slices, in the background: {time.perf_counter() - start:.1f} s")
        moves = {
            "voxel": ["ArrowLeft", "ArrowDown"] * 10,
            "slice": ["PageUp"] * 3 + ["PageDown"] * 7,
        }
        for what, keys in moves.items():
            times = [pages[0].evaluate(UNTIL_PAINTED, key) for key in keys]
            print(
                f"another {what}: median {statistics.median(times):.0f}, most {max(times):.0f} ms"
            )
