"""What a plugin sees and implements."""
