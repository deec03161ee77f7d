"""Model vendors: who answers for each slot, how they are called, and what it costs."""
