"""Find which stored runs and scores are current, and read them into boards for `decisions`."""
