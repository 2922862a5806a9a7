"""Folders of DICOM as a PACS or a scanner writes them: reading, importing, and writing back."""
