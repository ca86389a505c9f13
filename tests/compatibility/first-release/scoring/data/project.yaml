title: Synthetic scores
