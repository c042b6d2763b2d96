"""What every method is made of: its protocol, its run, selection and fitted candidates."""
