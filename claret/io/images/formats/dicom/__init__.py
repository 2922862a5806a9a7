"""DICOM images and masks, through pydicom."""
