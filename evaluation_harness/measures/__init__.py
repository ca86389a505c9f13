"""The built-in types of measure, one module each. `store/measure_types.py` registers them."""
