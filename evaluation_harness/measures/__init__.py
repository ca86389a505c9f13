"""A module for each type of measure. `store/measure_types.py` lists them."""
