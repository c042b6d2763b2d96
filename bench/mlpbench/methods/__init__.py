"""The papers' ideas, in their notation."""
