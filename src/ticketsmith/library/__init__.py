"""What `import ticketsmith` offers."""
