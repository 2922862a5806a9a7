"""Time and memory of every method on a whole glioma volume: five raters, four modalities."""

import tempfile
from pathlib import Path

from claret import installed
from tests.benchmarks.harness import real_data, show_command


def main():
    folder = real_data() / "raters" / "glioma"
    masks = sorted(folder.glob("seg_*"))
    images = [f"--image={folder / name}.nii.gz" for name in ("fla", "t1", "t1c", "t2")]
    with tempfile.TemporaryDirectory() as scratch:
        for name, fuser in installed().working("fuser").items():
            out = Path(scratch) / f"{name}.nii.gz"
            given = images if fuser.uses_images else []
            show_command(name, "fuse", *masks, *given, "--method", name, "-o", out)


if __name__ == "__main__":
    main()
