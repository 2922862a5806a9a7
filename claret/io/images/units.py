"""Units of length and time, as image files spell them."""

MICROMETERS = {
    **dict.fromkeys(["å", "angstrom"], 1e-4),
    **dict.fromkeys(["nm", "nanometer", "nanometers"], 1e-3),
    **dict.fromkeys(
        ["um", "µm", "μm", "\\u00b5m", "micron", "microns", "micrometer", "micrometers"], 1.0
    ),
    **dict.fromkeys(["mm", "millimeter", "millimeters"], 1e3),
    **dict.fromkeys(["cm", "centimeter", "centimeters"], 1e4),
    **dict.fromkeys(["in", "inch", "inches"], 25_400.0),
    **dict.fromkeys(["m", "meter", "meters"], 1e6),
}
SECONDS = {
    **dict.fromkeys(["us", "µs", "μs", "usec", "microsecond"], 1e-6),
    **dict.fromkeys(["ms", "msec", "millisecond", "milliseconds"], 1e-3),
    **dict.fromkeys(["s", "sec", "second", "seconds"], 1.0),
    **dict.fromkeys(["min", "minute", "minutes"], 60.0),
    **dict.fromkeys(["h", "hr", "hour", "hours"], 3600.0),
    **dict.fromkeys(["d", "day", "days"], 86_400.0),
}


def in_micrometers(stated: dict[str, tuple[float, str]]) -> tuple[dict[str, float], str]:
    """Sizes by axis and their common unit, from a size and a unit for each axis.

    If any unit is not known, the sizes stay as they are and have no unit.
    """
    scales = [MICROMETERS.get(unit.lower()) for _, unit in stated.values()]
    if not stated or None in scales:
        return {axis: float(size) for axis, (size, _) in stated.items()}, ""
    return {axis: size * MICROMETERS[unit.lower()] for axis, (size, unit) in stated.items()}, "µm"
