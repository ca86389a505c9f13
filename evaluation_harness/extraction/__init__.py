"""Find the answer inside an output. Measures score what is found, and pages show it."""
