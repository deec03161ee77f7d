"""What confines a command, on each operating system."""
