"""Prior knowledge about a spectrum's peaks, as in AMARES (Vanhamme et al., JMR 129, 1997)."""

import math
import tomllib
from pathlib import Path
from typing import Literal

import attrs
import numpy as np

from claret import Array, InputError
from claret.errors import listed, naming
from claret.io import read_toml, structure

MODELS = ("brain", "prostate")
MOST_PEAKS = 40
_LINES = {"singlet": 1, "doublet": 2, "triplet": 3, "quartet": 4}


def usual_reach_ppm(frequency_mhz: float) -> float:
    """How far a spectrum may be off: 0.3 ppm, or at low fields 30 Hz."""
    return min(max(0.3, 30 / frequency_mhz), 1.5)


def _require(holds: bool, message: str) -> None:
    if not holds:
        raise InputError(message)


@attrs.frozen
class Peak:
    """A line or multiplet. Its shift, width and phase are the voxel's plus its own.

    Each own part has a Gaussian prior with the given deviation; at 0 there is no own part.

    Attributes:
        ppm: Its place.
        protons: How many give its signal, for water scaling.
        multiplet: Its pattern. ``ab`` is a strongly coupled pair, and ``ab-outer`` its outer lines.
        j_hz: The multiplet's coupling.
        ab_ppm: The distance between the shifts of an AB pair.
        signed: Whether the amplitude may be negative.
        phase: Whether it has the voxel's phase, or any.
        phase_sd_deg: The deviation of its own phase.
        shift_sd_ppm: The deviation of its own shift.
        most_shift_ppm: The bound of its own shift.
        width_sd_hz: The deviation of its own width.
    """

    ppm: float
    role: Literal["main", "minor", "nuisance"] = "main"
    """Main peaks locate the spectrum. Nuisance is not reported, and is left out where absent."""
    protons: float | None = None
    multiplet: Literal["singlet", "doublet", "triplet", "quartet", "ab", "ab-outer"] = "singlet"
    j_hz: float = 0.0
    ab_ppm: float = 0.0
    signed: bool = False
    phase: Literal["shared", "free"] = "shared"
    phase_sd_deg: float = 4.0
    shift_sd_ppm: float = 0.008
    most_shift_ppm: float = 0.05
    width_sd_hz: float = 1.0
    extra_width_hz: tuple[float, ...] = (-5.0, 0.0, 15.0)
    """The least, the expected and the most."""
    tied_to: str | None = None
    """An earlier peak, whose own shift, width and phase this one takes."""
    ratio: float | None = None
    """If given, the amplitude is that of `tied_to` times this."""
    short_echo: bool = False
    """Whether the peak is fitted only at short echoes."""

    def __attrs_post_init__(self) -> None:
        widths = list(self.extra_width_hz)
        _require(
            len(widths) == 3 and widths == sorted(widths),
            "extra_width_hz must be three rising numbers: the least, the expected and the most",
        )
        for name in ("phase_sd_deg", "shift_sd_ppm", "most_shift_ppm", "width_sd_hz", "j_hz"):
            _require(getattr(self, name) >= 0, f"{name} must not be negative")
        _require(self.protons is None or self.protons > 0, "protons must be above 0")
        _require(not self.short_echo or self.role == "nuisance", "short_echo is for nuisance peaks")
        _require(self.ratio is None or self.tied_to is not None, "ratio needs tied_to")
        _require(
            (self.multiplet == "singlet") == (self.j_hz == 0), "multiplet and j_hz go together"
        )
        _require(
            self.multiplet.startswith("ab") == (self.ab_ppm > 0), "ab_ppm goes with an AB pair"
        )

    def lines(self, frequency_mhz: float, echo_s: float) -> tuple[Array, Array]:
        """The lines' offsets in Hz and their weights. Weak coupling turns them until the echo."""
        if count := _LINES.get(self.multiplet):
            offsets = (np.arange(count) - (count - 1) / 2) * self.j_hz
            heights = np.array([math.comb(count - 1, k) for k in range(count)]) / 2 ** (count - 1)
            return offsets, heights * np.exp(2j * np.pi * offsets * echo_s)
        spread = math.hypot(self.ab_ppm * frequency_mhz, self.j_hz)
        outer, inner = (spread + self.j_hz) / 2, (spread - self.j_hz) / 2
        roof = self.j_hz / spread if self.multiplet == "ab" else -1
        return np.array([-outer, -inner, inner, outer]), (1 + roof * np.array([-1, 1, 1, -1])) / 4


@attrs.frozen
class PeakModel:
    """The peaks, and what they share.

    Attributes:
        peaks: By name.
        nucleus: Such as ``1H``.
        line_shape: Of a Voigt line, all peaks share the Gaussian part.
        most_width_hz: The bound of the voxel's width.
    """

    peaks: dict[str, Peak]
    reference: str | None = None
    """The denominator of the ratios."""
    nucleus: str = "1H"
    line_shape: Literal["voigt", "lorentzian"] = "voigt"
    most_shift_ppm: float | None = None
    """By default, `usual_reach_ppm`."""
    most_width_hz: float = 50.0
    delay_ms: float = 0.0
    """The time before the first point, which gives a first-order phase."""
    skip_ms: float | None = None
    """How much of the signal's start is left out. By default, the data decide."""
    ratios: tuple[str, ...] = ()
    """Ratios such as ``Cho/NAA``, to report beside those to the reference."""

    def __attrs_post_init__(self) -> None:
        _require(len(self.peaks) <= MOST_PEAKS, f"a model has at most {MOST_PEAKS} peaks")
        _require(bool(self.main), 'the model needs a peak whose role is "main"')
        reach = self.most_shift_ppm
        _require(reach is None or 0 < reach <= 5, "most_shift_ppm must be above 0 and at most 5")
        _require(self.most_width_hz >= 1, "most_width_hz must be at least 1")
        _require((self.skip_ms or 0) >= 0, "skip_ms must not be negative")
        for place, (name, peak) in enumerate(self.peaks.items()):
            _require(
                peak.tied_to in (None, *list(self.peaks)[:place]),
                f"peaks.{name}: tied_to must name an earlier peak, not {peak.tied_to!r}",
            )
        _require(
            self.reference in (None, *self.reported),
            f"the reference {self.reference!r} is none of {listed(self.reported)}",
        )

        for ratio in self.ratios:
            _require(
                len(names := ratio.split("/")) == 2 and set(names) <= set(self.reported),
                f"the ratio {ratio!r} must be A/B, with two of {listed(self.reported)}",
            )

    @property
    def reported(self) -> tuple[str, ...]:
        """The peaks with an amplitude of their own that is of interest."""
        peaks = self.peaks.items()
        return tuple(name for name, p in peaks if p.role != "nuisance" and p.ratio is None)

    @property
    def main(self) -> tuple[str, ...]:
        return tuple(name for name in self.reported if self.peaks[name].role == "main")


def read_model(name: Path | str) -> PeakModel:
    """A packaged model by its name, a TOML file, or the lines of one.

    Args:
        name: ``brain``, ``prostate``, a path, or TOML text of several lines.

    Returns:
        The checked model.
    """
    if "\n" in str(name):
        with naming("the peak model"):
            return structure(tomllib.loads(str(name)), PeakModel)
    packaged = str(name).lower() in MODELS
    path = (
        Path(__file__).parent / "models" / f"{str(name).lower()}.toml" if packaged else Path(name)
    )
    _require(path.exists(), f"{name}: no such file. The packaged models are: {listed(MODELS)}")
    settings = read_toml(path)
    with naming(path):
        return structure(settings, PeakModel)


def self_contained(name: str) -> str:
    """A file's lines in place of its path, so that a study does not depend on the file."""
    if "\n" in name or name.lower() in MODELS:
        return name
    read_model(name)
    return Path(name).read_text("utf-8-sig") + "\n"
