"""Flow and mask beside scipy.ndimage with scikit-learn, and the paper's volume from its file."""

import tempfile
from pathlib import Path

import numpy as np
import tifffile
from scipy import ndimage
from sklearn.naive_bayes import GaussianNB

from claret_angiography import Frame, Masker, Optics, PaperMasker, Scene
from claret_angiography.masking.labels import LabeledFrame
from claret_angiography.masking.levels import structure_threshold
from claret_angiography.simulation import NOISE_LEVELS
from tests.benchmarks.harness import one_thread, show_command, show_ratio

POSITIONS, REPEATS, DEPTH, WIDTH = 400, 5, 1024, 400


def peer_features(repeats, threshold):
    flow, structure = np.abs(np.diff(repeats, axis=0)).mean(axis=0), np.abs(repeats).mean(axis=0)
    mean = ndimage.uniform_filter(flow, 5)
    deviation = np.sqrt(np.maximum(ndimage.uniform_filter(flow**2, 5) - mean**2, 0))
    images = mean, deviation, ndimage.uniform_filter(structure, 5), np.gradient(flow, axis=0)
    bright = structure > threshold
    return np.column_stack([image[bright] for image in images]), bright


def peer_mask(repeats, threshold, bayes):
    features, bright = peer_features(repeats, threshold)
    mask = np.zeros(bright.shape, bool)
    mask[bright] = bayes.predict(features)
    return mask


def one_frame(repeats, truth):
    frame = Frame.of(repeats, correct_phase=False)
    paper, default = PaperMasker.fit([LabeledFrame(frame, truth + 1)]), Masker()
    threshold = structure_threshold(frame)
    features, bright = peer_features(repeats, threshold)
    bayes = GaussianNB().fit(features, truth[bright])
    agree = np.mean(paper.mask(frame) == peer_mask(repeats, threshold, bayes))
    print(f"{bright.mean():.0%} of the pixels are tissue; the two masks agree on {agree:.2%}")
    peer = one_thread(lambda: peer_mask(repeats, threshold, bayes), 30)
    ours = one_thread(lambda: paper.mask(Frame.of(repeats, correct_phase=False)), 30)
    show_ratio("The paper's flow and mask", ours, peer, "scipy.ndimage with scikit-learn")
    ours = one_thread(lambda: default.mask(Frame.of(repeats)), 30)
    show_ratio("The default's flow and mask", ours, peer, "the same peer, on the paper's method")


def whole_volume(frames, folder):
    """Eight simulated frames, each used for fifty positions."""
    shape, path = (POSITIONS, REPEATS, DEPTH, WIDTH), folder / "volume.npy"
    with path.open("wb") as file:
        header = {"descr": "<c8", "fortran_order": False, "shape": shape}
        np.lib.format.write_array_header_1_0(file, header)
        for position in range(POSITIONS):
            frames[position // 50][0].tofile(file)
    labels = np.zeros((POSITIONS, DEPTH, WIDTH), np.uint8)
    labels[:200:50] = [truth + 1 for _, truth in frames[:4]]
    tifffile.imwrite(folder / "labels.tif", labels, compression="zlib")
    command, labeled = ("angio", path, "-o", folder / "out", "--force"), folder / "labels.tif"
    show_command("The paper's volume, no labels", *command)
    show_command("Again, with no report", *command, "--no-report")
    show_command("With four labeled frames", *command, "--labels", labeled)
    show_command("By the paper's method", *command, "--labels", labeled, "--method", "paper")


def simulated_frames(count):
    optics = Optics(bulk_phase_rad=0.1, snr_db=35, deep_snr_db=6)
    scene = Scene.random((POSITIONS, DEPTH, WIDTH), optics, vessels=80, seed=3)
    return [scene.frame(170 + 9 * n, NOISE_LEVELS[n % 4]) for n in range(count)]


def main():
    frames = simulated_frames(8)
    one_frame(*frames[1])
    with tempfile.TemporaryDirectory() as folder:
        whole_volume(frames, Path(folder))


if __name__ == "__main__":
    main()
