"""Loads and runs a project's own Python code: its systems, measures and importers.

Load and call inside one watch, which then knows every project file that the code depends on:

    with watching(project) as watch:
        function = load(project, "scorers.py:harm")
        function(case)
    watch.files()
"""

from evaluation_harness.usercode.faults import blame, describe
from evaluation_harness.usercode.loading import load, load_function
from evaluation_harness.usercode.watch import Watch, watching

__all__ = ["Watch", "blame", "describe", "load", "load_function", "watching"]
