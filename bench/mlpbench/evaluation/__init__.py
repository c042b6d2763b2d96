"""Methods on a table: splits, the loop that trains and scores, metrics and time estimates."""
