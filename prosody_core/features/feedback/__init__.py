"""What a teacher would say: a few timed remarks, and a summary of them."""
