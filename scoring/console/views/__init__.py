"""One module for each part of the console. `scoring.console.urls` says which role may open each view."""
