"""Trained models that outlive their run: the file that holds one, and answering new rows with it."""
