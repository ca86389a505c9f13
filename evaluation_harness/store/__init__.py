"""The files under `data/`: where they are, what they hold, and how they are read and written."""
