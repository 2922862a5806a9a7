"""The workbench: label, train and read tumor maps in a browser."""
