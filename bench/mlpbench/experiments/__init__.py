"""Every kind of experiment by its name: how its record is run again, and how it is shown."""
