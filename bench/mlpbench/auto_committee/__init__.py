"""The strong committee: small nets and boosted trees, weighted by their out-of-fold loss. `training.py` leads."""
