"""The record of an experiment, and what differs between two."""
