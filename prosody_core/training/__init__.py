"""How the shipped weights are made and checked. The service never imports this."""
