"""Written English becomes the words and phones that a speaker would say."""
