"""Applying the optional stress and tone classifiers that a user fits on a ToBI corpus."""
