"""Pseudo-patients from a real healthy grid, whose lesions are planted in its own signals."""

import attrs
import numpy as np

import claret
import claret_mrsi as mrsi

NAA, CHOLINE, CREATINE = 2.01, 3.21, 3.03
SINGLE_VOXELS = (
    "mrs/vendor/siemens_te30.IMA",
    "mrs/in_vivo/te30.SDAT",
    "mrs/in_vivo/te35.sdat",
    "mrs/vendor/steam_7t.nii.gz",
    "mrs_more/steam/brain_4t.nii.gz",
    "mrs_more/steam/brain_7t.nii.gz",
)


def features(scan):
    block = scan.block()
    for step in claret.load_suite("brain").preprocessors:
        block = step.transform(block)
    return block


@attrs.frozen
class RealGrid:
    """The grid, and each voxel's own narrow HSVD components at the three singlets."""

    scan: mrsi.Scan
    singlets: dict

    @classmethod
    def read(cls, real_data):
        whole = mrsi.read_scan(real_data / "mrs_more/grid/brain_3t.nii.gz")
        scan = attrs.evolve(whole, fids=whole.fids[whole.fids.any(axis=-1)].reshape(16, 16, 1, -1))
        acquisition = scan.dwell_s, scan.frequency_mhz
        fids = mrsi.align(scan.fids, *acquisition)
        parts = np.array([_singlets(fid, *acquisition) for fid in fids.reshape(256, -1)])
        parts = np.moveaxis(parts, 1, 0).reshape(3, *fids.shape)
        singlets = dict(zip((NAA, CHOLINE, CREATINE), parts, strict=True))
        return cls(attrs.evolve(scan, fids=fids), singlets)

    def patient(self, half, seed, ringing=0):
        """One half with a lesion that loses 40–80% of its NAA and gains 50–150% of choline."""
        rng, rows = np.random.default_rng(seed), slice(8 * half, 8 * half + 8)
        x, y, _ = np.indices((8, 16, 1))
        lesion = np.hypot(x - rng.uniform(2, 5), y - rng.uniform(3, 12)) < rng.uniform(2.5, 3.5)
        loss, gain = (
            lesion[..., None] * rng.uniform(*span, (8, 16, 1, 1))
            for span in ((0.4, 0.8), (0.5, 1.5))
        )
        fids = (
            self.scan.fids[rows]
            - loss * self.singlets[NAA][rows]
            + gain * self.singlets[CHOLINE][rows]
        )
        time = np.arange(self.scan.points) * self.scan.dwell_s
        if ringing:  # residual water whose first points the filter distorts
            water = ringing * np.abs(fids[..., :1]) * np.exp(2j * np.pi * rng.random((8, 16, 1, 1)))
            distortion = 1 - 0.4 * np.exp(-time / 1e-3) * np.cos(
                np.pi * time / self.scan.dwell_s / 2
            )
            fids = fids + water * np.exp(-25 * time) * distortion
        fids = mrsi.shift_spectra(
            fids, rng.uniform(-0.1, 0.1), self.scan.dwell_s, self.scan.frequency_mhz
        )
        return attrs.evolve(self.scan, fids=fids * np.exp(1j * rng.uniform(0, 7))), lesion

    def cohort(self, folder, half, patients=8):
        for number in range(patients):
            scan, lesion = self.patient(half, number)
            mrsi.write_scan(scan, folder / f"sub-{number}.nii")
            labels = {
                v: mrsi.Label("", "tumor" if ill else "healthy")
                for v, ill in np.ndenumerate(lesion)
            }
            mrsi.write_labels(labels, folder / f"sub-{number}.labels.csv")
        return folder

    def long_echo(self):
        """The singlets, a fifth of all else, and the noise as it was."""
        singlets, fids = sum(self.singlets.values()), self.scan.fids
        noise = (
            np.random.default_rng(0)
            .normal(size=(*self.scan.grid, 2 * self.scan.points))
            .view(complex)
        )
        noise *= fids[..., -100:].real.std(axis=-1, keepdims=True)
        return attrs.evolve(self.scan, fids=singlets + 0.2 * (fids - singlets) + noise)


def _singlets(fid, dwell_s, mhz):
    hankel = np.lib.stride_tricks.sliding_window_view(fid[:320], 100).astype(complex)
    vectors = np.linalg.eigh(hankel.T @ hankel.conj())[1][:, -25:]
    poles = np.linalg.eigvals(np.linalg.lstsq(vectors[:-1], vectors[1:])[0])
    lines = (poles / np.abs(poles).clip(1))[:, None] ** np.arange(len(fid))
    lines *= np.linalg.lstsq(lines.T, fid)[0][:, None]
    ppm = 4.65 - np.angle(poles) / (2 * np.pi * dwell_s * mhz)
    narrow = -np.log(np.abs(poles)) / (np.pi * dwell_s) < 20
    return [
        lines[narrow & (np.abs(ppm - at) < 0.06)].sum(axis=0) for at in (NAA, CHOLINE, CREATINE)
    ]


def called_tumor(study, grid, half, folder, ringing=0, seeds=range(100, 104)):
    """The shares of lesion and of healthy voxels that are called tumor, and of unfamiliar ones."""
    called, truth, unfamiliar = [], [], []
    for seed in seeds:
        scan, lesion = grid.patient(half, seed, ringing)
        mrsi.write_scan(scan, folder / "new.nii")
        maps = mrsi.predict_scan(study, folder / "new.nii")
        called.append(maps.decisions == "tumor")
        truth.append(lesion)
        unfamiliar.append(maps.unfamiliar)
    called, truth = np.array(called), np.array(truth)
    return called[truth].mean(), called[~truth].mean(), np.mean(unfamiliar)


def with_lesion(grid, share, seed):
    """The whole grid with a round lesion that fills this share of it, and that lesion."""
    rng, (x, y, _) = np.random.default_rng(seed), np.indices((16, 16, 1))
    distance = np.hypot(x - rng.uniform(4, 11), y - rng.uniform(4, 11))
    lesion = distance < np.quantile(distance, share)
    loss, gain = (
        lesion[..., None] * rng.uniform(*span, (16, 16, 1, 1)) for span in ((0.4, 0.8), (0.5, 1.5))
    )
    fids = grid.scan.fids - loss * grid.singlets[NAA] + gain * grid.singlets[CHOLINE]
    return attrs.evolve(grid.scan, fids=fids), lesion
