"""STAPLE and the default beside SimpleITK at 256 × 256 × 181, from masks to labels and a map."""

import numpy as np
import SimpleITK as sitk

from claret_fusion import fuse, simulate
from tests.benchmarks.harness import seconds, show_ratio


def whole_volumes(raters):
    masks = np.zeros((raters, 256, 256, 181), np.uint8)
    lesion = simulate("biased", (112,) * 3, raters, radius=35, modalities=0)
    masks[:, 60:172, 90:202, 40:152] = lesion.masks
    return masks


def ours(masks, method, **parameters):
    fusion = fuse(masks, method, **parameters)
    return fusion.labels, fusion.probability()


def compare(what, masks):
    images = [sitk.GetImageFromArray(mask) for mask in masks]
    peer = seconds(lambda: sitk.STAPLE(images))
    like_itk = {"inference": "em", "class_prior": "fixed"}
    for name, work in {
        "staple": lambda: ours(masks, "staple"),
        "staple as EM": lambda: ours(masks, "staple", **like_itk),
        "default": lambda: ours(masks, "auto"),
    }.items():
        show_ratio(f"{name}, {what}", seconds(work, 3), peer, "SimpleITK")


def main():
    for raters in (3, 5, 20):
        compare(f"{raters} raters", whole_volumes(raters))
    masks = whole_volumes(5)
    masks ^= np.random.default_rng(0).integers(100, size=masks.shape, dtype=np.uint8) == 0
    compare("5 raters with speckle everywhere", masks)


if __name__ == "__main__":
    main()
