"""Users' own estimators, and those of other libraries."""
