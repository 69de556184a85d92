"""The answer set against its task: the prompt, a passage, and how much was done."""
