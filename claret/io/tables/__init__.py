"""Tables: one reader, one writer, and the data source."""
