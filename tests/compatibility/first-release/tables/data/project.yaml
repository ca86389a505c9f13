title: Synthetic tables
