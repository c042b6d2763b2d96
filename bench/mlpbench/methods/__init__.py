"""The methods: what one is (`core`), which there are (`registry`), and then one module each."""
