"""Microsoft Teams, on the Teams SDK."""
