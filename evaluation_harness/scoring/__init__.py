"""Score a run's outputs: the scorer interface, model judges, and validation of judges.

The individual types of measure are in `measures`.
"""
