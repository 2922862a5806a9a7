"""File endings, apart from the readers, which are slow to import."""

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
TABLE_SUFFIXES = (
    ".csv",
    ".tsv",
    ".txt",
    ".tab",
    ".csv.gz",
    ".tsv.gz",
    ".txt.gz",
    *WORKBOOK_SUFFIXES,
)
JCAMP_SUFFIXES = (".jdx", ".dx", ".jcm", ".jcamp")
SPECTRUM_SUFFIXES = (".csv", ".tsv", ".txt", ".dat", ".dpt", ".xy", ".asc", ".prn", *JCAMP_SUFFIXES)
