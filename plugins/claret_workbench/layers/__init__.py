"""The maps of the Read screen. Each one draws, explains and exports itself, so all three agree."""
