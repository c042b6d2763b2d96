"""What every subject needs: seeds, errors, folds, metrics, statistics, records and the runner."""
