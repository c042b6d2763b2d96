"""What a saved model's answers rest on."""
