#!/usr/bin/env python3
"""The `prosodist` command, for a checkout."""

from scoring.cli import main

if __name__ == "__main__":
    main()
