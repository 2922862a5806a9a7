"""Trains the network of `claret segment`. It needs PyTorch and the real data.

    python -m tests.benchmarks.train_nuclei FOLDER

writes FOLDER/weights.npz, to be copied into plugins/claret_nuclei/network, and a checkpoint, from
which an interrupted run goes on. Each step's patches depend only on the seed and the step.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from claret_nuclei.network.inputs import INPUT_CHANNELS
from tests.benchmarks.harness import real_data
from tests.benchmarks.nuclei_training.drawing import Textures
from tests.benchmarks.nuclei_training.patches import PATCH, patch, sources

WIDTHS = (32, 48, 64, 96)
OUTPUTS = 4
BATCH = 8
STEPS = 20_000
HARD_AFTER_STEP = 8500
LEARNING_RATE = 3e-3
WARM_UP_STEPS = 100
DECAY_SHARE = 0.5


class Convolution(nn.Module):
    """Its weights are an (outputs, window × inputs) matrix, as Muon and the package want them."""

    def __init__(self, inputs, outputs, size=3, stride=1, normalized=True):
        super().__init__()
        self.size, self.stride, terms = size, stride, size * size * inputs
        self.weight = nn.Parameter(torch.randn(outputs, terms) / terms**0.5 * (normalized or 0.1))
        self.norm = nn.BatchNorm2d(outputs, momentum=0.02) if normalized else None
        self.bias = None if normalized else nn.Parameter(torch.zeros(outputs))

    def forward(self, x):
        weight = self.weight.view(len(self.weight), self.size, self.size, -1).permute(0, 3, 1, 2)
        x = functional.conv2d(x, weight, self.bias, self.stride, self.size // 2)
        return self.norm(x).relu_() if self.norm else x

    def folded(self):
        """The matrix and the bias, with the batch normalization in them."""
        if not self.norm:
            return self.weight.T, self.bias
        scale = self.norm.weight / (self.norm.running_var + self.norm.eps).sqrt()
        return self.weight.T * scale, self.norm.bias - scale * self.norm.running_mean


class UNet(nn.ModuleDict):
    """The same steps as `claret_nuclei.network.unet`."""

    def __init__(self):
        super().__init__()
        for level, width in enumerate(WIDTHS):
            above = WIDTHS[level - 1] if level else 4 * INPUT_CHANNELS
            self[f"down{level}"] = Convolution(above, width, stride=2 if level else 1)
            self[f"encode{level}"] = Convolution(width, width)
            if level:
                self[f"refine{level}"] = Convolution(width, width)
                self[f"up{level}"] = Convolution(width, above, size=1)
                self[f"decode{level}"] = Convolution(above, above)
        self["head"] = Convolution(WIDTHS[0], 4 * OUTPUTS, normalized=False)

    def forward(self, x):
        skips = []
        for level in range(len(WIDTHS)):
            x = self[f"encode{level}"](self[f"down{level}"](x))
            skips.append(x)
        for level in range(len(WIDTHS) - 1, 0, -1):
            x = self[f"up{level}"](x + self[f"refine{level}"](x))
            x = self[f"decode{level}"](skips[level - 1] + functional.interpolate(x, scale_factor=2))
        return self["head"](x)


def batch(groups, textures, rng, hard):
    """Inputs and targets, with each square of 2 × 2 pixels stacked as channels."""
    inputs, targets = map(
        np.stack, zip(*(patch(groups, textures, rng, hard) for _ in range(BATCH)), strict=True)
    )
    half = PATCH // 2
    inputs = inputs.reshape(BATCH, half, 2, half, -1).swapaxes(2, 3).reshape(BATCH, half, half, -1)
    targets = targets.reshape(BATCH, -1, half, 2, half, 2).transpose(1, 0, 2, 4, 3, 5)
    targets = np.ascontiguousarray(targets).reshape(-1, BATCH, half, half, 4)
    return torch.from_numpy(inputs).permute(0, 3, 1, 2), torch.from_numpy(targets)


def losses(outputs, targets):
    """Of the foreground, the flows and the radius. The last two count only within nuclei."""
    outputs = outputs.permute(0, 2, 3, 1).unflatten(3, (OUTPUTS, 4)).movedim(3, 0)
    odds, down, right, radius = outputs.float().contiguous()
    weight = targets[4]
    flow_error = ((down - targets[1]) ** 2 + (right - targets[2]) ** 2 + 0.01).sqrt() - 0.1
    return torch.stack(
        [
            functional.binary_cross_entropy_with_logits(odds, targets[0]),
            2.5 * (weight * flow_error).mean(),
            0.5 * (weight * (radius - targets[3]).abs()).mean(),
        ]
    )


def export(network, path):
    arrays = {}
    for name, layer in network.items():
        matrix, bias = (each.detach().numpy().astype(np.float16) for each in layer.folded())
        arrays |= {name: matrix, f"{name}_bias": bias}
    np.savez_compressed(path, **arrays)


def train(folder, steps, seed):
    torch.set_num_threads(1)
    torch.manual_seed(seed)
    rng = np.random.default_rng(seed)
    groups, textures = sources(real_data(), rng), Textures(rng, PATCH)
    network = UNet()
    hidden = [layer.weight for name, layer in network.items() if name != "head"]
    others = [each for each in network.parameters() if all(each is not one for one in hidden)]
    optimizers = [
        torch.optim.Muon(hidden, weight_decay=0.05, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(others, weight_decay=0, fused=True),
    ]
    parts, first, checkpoint = [network, *optimizers], 0, folder / "checkpoint.pt"
    if checkpoint.exists():
        first, states = torch.load(checkpoint)
        for part, state in zip(parts, states, strict=True):
            part.load_state_dict(state)
    recent = []
    for step in range(first + 1, steps + 1):
        rate = min(step / WARM_UP_STEPS, 1, (steps + 1 - step) / (DECAY_SHARE * steps))
        inputs, targets = batch(
            groups, textures, np.random.default_rng([seed, step]), step > HARD_AFTER_STEP
        )
        with torch.autocast("cpu", torch.bfloat16):
            outputs = network(inputs)
        loss = losses(outputs, targets)
        network.zero_grad()
        loss.sum().backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1, error_if_nonfinite=True)
        for optimizer in optimizers:
            optimizer.param_groups[0]["lr"] = LEARNING_RATE * rate
            optimizer.step()
        recent.append(loss.detach().numpy())
        if step % 250 == 0 or step == steps:
            print(step, np.mean(recent, 0).round(4), f"{time.process_time():.0f} s", flush=True)
            recent = []
            torch.save((step, [part.state_dict() for part in parts]), checkpoint)
            export(network, folder / "weights.npz")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--steps", type=int, default=STEPS)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    train(arguments.folder, arguments.steps, arguments.seed)
