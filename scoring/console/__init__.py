"""The review console, on the Django admin."""
