"""What a search of 83,006 settings buys, with and without emphasis."""
