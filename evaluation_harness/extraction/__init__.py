"""Finding the answer in an output. Measures score what is found, and pages show it."""
