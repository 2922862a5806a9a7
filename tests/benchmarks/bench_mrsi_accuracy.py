"""The packaged suites on simulated cohorts, and how often new patients' voxels are unfamiliar."""

import tempfile
from pathlib import Path

import claret
import claret_mrsi as mrsi


def main():
    for organ in ("brain", "prostate"):
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            cohort = mrsi.simulate_cohort(folder / "cohort", organ, patients=16, grid=(14, 16, 1))
            study = claret.load_suite(organ).run(cohort)
            for task, found in study.summary()["tasks"].items():
                print(
                    f"{organ}, {task}: AUC {found['best_corrected']['auc']:.3f} ({found['best']})"
                )
            new = mrsi.simulate_cohort(folder / "new", organ, patients=4, seed=1, grid=(14, 16, 1))
            maps = [mrsi.predict_scan(study, scan.path) for scan in mrsi.list_cohort(new)]
            share = sum(each.unfamiliar.mean() for each in maps) / len(maps)
            print(f"{organ}: {share:.2%} of new patients' voxels are unfamiliar")


if __name__ == "__main__":
    main()
