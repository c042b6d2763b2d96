"""The race between our trainers and their peers, all doing the same work."""
