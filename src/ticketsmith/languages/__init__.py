"""What Ticketsmith knows of each programming language."""
