"""`compare` and `suite`: their options, splits, execution, scores and output."""
