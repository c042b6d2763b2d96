"""One module an experiment: settings in, a record out."""
