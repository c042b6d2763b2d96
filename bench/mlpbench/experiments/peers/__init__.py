"""Other trainers doing the same work as ours: an update after each sample, and validation after each epoch."""
