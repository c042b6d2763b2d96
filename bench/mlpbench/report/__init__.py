"""Tables, LaTeX, pages and plot style. Nothing here knows a paper, and nothing trains."""
