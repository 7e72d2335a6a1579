"""The JSON format: its models, its shorthand, and reading and writing it."""
