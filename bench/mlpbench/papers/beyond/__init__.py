"""Beyond the papers: their claims and their proposals for further work, across the UCI suite."""
