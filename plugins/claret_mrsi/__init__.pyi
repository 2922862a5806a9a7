from .alignment import BRAIN_PEAKS_PPM, PROSTATE_PEAKS_PPM, align, estimate_shifts, shift_spectra
from .cohort import CohortScan, find_scan, list_cohort
from .coils import combine_coils
from .formats.nifti_mrs import write_scan
from .labels import CLASSES, QUALITIES, Label, Voxel, read_labels, standard_name, write_labels
from .nosologic import PALETTES, Palette, nosologic_colors
from .reader import SCAN_SUFFIXES, read_scan
from .scan import WATER_PPM, Protocol, Scan, ppm_axis
from .simulation import SimulatedPatient, simulate_cohort, simulate_patient, write_patient
from .slice_view import SliceView, read_anatomy
from .water import WATER_BAND_PPM, remove_water

__all__ = [
    "BRAIN_PEAKS_PPM",
    "CLASSES",
    "PALETTES",
    "PROSTATE_PEAKS_PPM",
    "QUALITIES",
    "SCAN_SUFFIXES",
    "WATER_BAND_PPM",
    "WATER_PPM",
    "CohortScan",
    "Label",
    "Palette",
    "Protocol",
    "Scan",
    "SimulatedPatient",
    "SliceView",
    "Voxel",
    "align",
    "combine_coils",
    "estimate_shifts",
    "find_scan",
    "list_cohort",
    "nosologic_colors",
    "ppm_axis",
    "read_anatomy",
    "read_labels",
    "read_scan",
    "remove_water",
    "shift_spectra",
    "simulate_cohort",
    "simulate_patient",
    "standard_name",
    "write_labels",
    "write_patient",
    "write_scan",
]
