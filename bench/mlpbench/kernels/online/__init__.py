"""The papers' backpropagation, with an update after each sample."""
