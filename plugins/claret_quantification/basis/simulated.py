"""Basis sets for PRESS, STEAM and semi-LASER, from published spin systems."""

import functools
import math
import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from claret import Array, InputError
from claret.errors import listed
from claret_mrsi import Scan
from claret_quantification.basis.basis_set import Basis
from claret_quantification.basis.density_matrix import Pulse, SpinSystem, lines

SEQUENCES = {"press": "PRESS", "steam": "STEAM", "slaser": "semi-LASER"}
_NOT_IN_HEALTHY_BRAIN = ("Cit", "2HG")
_WIDTH_HZ = 2.0
"""That of the usual basis files. A fit adds the rest, and can take this much away."""
_FIRST_ECHO_MS = 12.0
"""Scanners keep the first echo of PRESS as short as they can, at about 11 to 14 ms."""
_MIXING_MS = 10.0
"""The scanners' usual mixing time, for a scan that states none."""


def simulate_basis(
    scan: Scan,
    sequence: str | None = None,
    metabolites: Sequence[str] | Mapping[str, Sequence[SpinSystem]] | None = None,
    first_echo_ms: float | None = None,
) -> Basis:
    """Simulate a basis set for a scan's field, echo time and sampling, with ideal pulses.

    Args:
        scan: A ¹H scan that states its echo time. Its signals are not used.
        sequence: ``press``, ``steam`` or ``slaser``; by default the scan's.
        metabolites: Names as in LCModel, or spin systems of your own by name. By default the 20
            metabolites of the brain; ``Cit`` and ``2HG`` are known too.
        first_echo_ms: For PRESS. By default 12 ms, or half of the echo time if that is less.

    Returns:
        Signals in which one proton has the amplitude 1, with lines 2 Hz wide.

    Raises:
        InputError: The sequence, the echo time or a metabolite is unknown.
    """
    sequence, known = sequence or scan.sequence, _spin_systems()
    if sequence not in SEQUENCES:
        raise InputError(f"a simulated basis needs the sequence, one of {listed(SEQUENCES)}")
    if scan.nucleus != "1H":
        raise InputError(f"a basis can be simulated only for 1H, not {scan.nucleus}")
    if scan.echo_time_ms is None:
        raise InputError("a simulated basis needs the echo time. Give it with --echo-time")
    if not isinstance(metabolites, Mapping):
        names = metabolites or [name for name in known if name not in _NOT_IN_HEALTHY_BRAIN]
        if unknown := set(names) - set(known):
            raise InputError(f"there is no metabolite {min(unknown)!r}. Known: {listed(known, 30)}")
        metabolites = {name: known[name] for name in names}
    intervals = _intervals(sequence, scan.echo_time_ms, scan.mixing_time_ms, first_echo_ms)
    fids = [
        sum(_signal(*lines(system, intervals, scan.frequency_mhz), scan) for system in systems)
        for systems in metabolites.values()
    ]
    acquisition = scan.dwell_s, scan.frequency_mhz, scan.echo_time_ms
    return Basis(tuple(metabolites), np.array(fids), *acquisition, proton=1.0)


@functools.cache
def _spin_systems() -> dict[str, list[SpinSystem]]:
    table = tomllib.loads(Path(__file__).with_name("spin_systems.toml").read_text("utf-8"))
    return {name: [SpinSystem(**group) for group in groups] for name, groups in table.items()}


def _intervals(
    sequence: str, echo_ms: float, mixing_ms: float | None, first_echo_ms: float | None
) -> list[Pulse]:
    echo = echo_ms / 1000
    if sequence == "steam":
        mixing = (mixing_ms or _MIXING_MS) / 1000
        return [Pulse(90, echo / 2, 1), Pulse(90, mixing, 0), Pulse(90, echo / 2, -1)]
    first = min((first_echo_ms or _FIRST_ECHO_MS) / 1000, echo if first_echo_ms else echo / 2)
    delays = (
        [first / 2, echo / 2, (echo - first) / 2]
        if sequence == "press"
        else [echo / 8, echo / 4, echo / 4, echo / 4, echo / 8]
    )
    return [Pulse(180 if n else 90, delay, 1 if n % 2 else -1) for n, delay in enumerate(delays)]


def _signal(frequencies_hz: Array, amplitudes: Array, scan: Scan) -> Array:
    """With n = i·w + j, zⁿ = (z^w)ⁱ zʲ. The receiver's filter stops lines outside the spectrum."""
    inside = np.abs(frequencies_hz) < 0.5 / scan.dwell_s
    rates = (2j * np.pi * frequencies_hz[inside, None] - np.pi * _WIDTH_HZ) * scan.dwell_s
    steps = np.arange(math.isqrt(scan.points) + 1)
    coarse = amplitudes[inside, None] * np.exp(rates * steps * len(steps))
    return np.asarray((coarse.T @ np.exp(rates * steps)).ravel())
