"""The accuracy page's figures: `python -m benchmarks.accuracy CORPORA`."""
