"""The methods: what one is (`method`), which there are (`registry`), and then one module each."""
