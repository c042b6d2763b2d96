"""Running tasks on threads, in worker processes or on a cluster, with checkpoints."""
