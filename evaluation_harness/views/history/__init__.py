"""A goal's history: each arm's complete runs over time, with their figures on the goal."""
