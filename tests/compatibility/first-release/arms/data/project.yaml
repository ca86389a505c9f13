title: Synthetic arms of the first release
