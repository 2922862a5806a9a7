from .cohort.folder import CohortScan, find_scan, list_cohort, stray_label_files
from .cohort.labels import (
    CLASSES,
    QUALITIES,
    Label,
    Voxel,
    read_labels,
    standard_name,
    write_labels,
)
from .cohort.roles import is_tumor
from .cohort.sheet_editing import forget_scans, missing_scans, name_patient
from .cohort.source import CohortSource
from .cohort.training_data import TrainingData, was_in_training
from .exports.derived import dicom_source, write_dicom
from .exports.export import Export, holds_dicom, open_scan, read_export
from .exports.importing import Imported, import_export
from .exports.listing import ExportedScan
from .exports.pairing import PairedScan
from .exports.simulation import write_export
from .formats.contract import ScanFormat
from .formats.nifti_mrs import write_scan
from .io import read_scan
from .maps.drawing import draw_voxels, zoom_to
from .maps.figure import draw_slice
from .maps.lesion_report import add_lesions, add_map, draw_summary
from .maps.nosologic import PALETTES, Palette, nosologic_colors
from .maps.overlay import NECROSIS_COLOR, Lesion, Overlay
from .maps.scan_maps import ScanMaps, predict_scan
from .maps.slice_view import SliceView, read_anatomy
from .processing.alignment import BRAIN_PEAKS_PPM, align, estimate_shifts, shift_spectra
from .processing.coils import combine_coils
from .processing.display import PhasedSpectra, organ_of, phased_spectra
from .processing.preprocessors import (
    Alignment,
    Apodization,
    FadeIn,
    L1Normalization,
    MagnitudeSpectrum,
    Rebinning,
    WaterRemoval,
)
from .processing.tail import sound_points
from .processing.water import WATER_BAND_PPM, remove_water
from .report import write_maps
from .scan import UNLOCALIZED_MM, WATER_PPM, Protocol, Scan, ppm_axis
from .simulation import SimulatedPatient, simulate_cohort, simulate_patient, write_patient
from .water_reference import reference_faults

__all__ = [
    "BRAIN_PEAKS_PPM",
    "CLASSES",
    "NECROSIS_COLOR",
    "PALETTES",
    "QUALITIES",
    "UNLOCALIZED_MM",
    "WATER_BAND_PPM",
    "WATER_PPM",
    "Alignment",
    "Apodization",
    "CohortScan",
    "CohortSource",
    "Export",
    "ExportedScan",
    "FadeIn",
    "Imported",
    "L1Normalization",
    "Label",
    "Lesion",
    "MagnitudeSpectrum",
    "Overlay",
    "PairedScan",
    "Palette",
    "PhasedSpectra",
    "Protocol",
    "Rebinning",
    "Scan",
    "ScanFormat",
    "ScanMaps",
    "SimulatedPatient",
    "SliceView",
    "TrainingData",
    "Voxel",
    "WaterRemoval",
    "add_lesions",
    "add_map",
    "align",
    "combine_coils",
    "dicom_source",
    "draw_slice",
    "draw_summary",
    "draw_voxels",
    "estimate_shifts",
    "find_scan",
    "forget_scans",
    "holds_dicom",
    "import_export",
    "is_tumor",
    "list_cohort",
    "missing_scans",
    "name_patient",
    "nosologic_colors",
    "open_scan",
    "organ_of",
    "phased_spectra",
    "ppm_axis",
    "predict_scan",
    "read_anatomy",
    "read_export",
    "read_labels",
    "read_scan",
    "reference_faults",
    "remove_water",
    "shift_spectra",
    "simulate_cohort",
    "simulate_patient",
    "sound_points",
    "standard_name",
    "stray_label_files",
    "was_in_training",
    "write_dicom",
    "write_export",
    "write_labels",
    "write_maps",
    "write_patient",
    "write_scan",
    "zoom_to",
]
