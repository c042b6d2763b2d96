"""The strong committee: many cheap nets that see the rows in different ways, blended on out-of-fold log-loss."""
