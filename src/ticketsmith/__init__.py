"""Ticketsmith turns a ticket into a tested, reviewed pull request."""
