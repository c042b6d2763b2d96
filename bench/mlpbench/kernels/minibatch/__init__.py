"""The strong committee's nets, trained in minibatches."""
