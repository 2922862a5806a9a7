"""From candidate links and their costs to a lineage."""
