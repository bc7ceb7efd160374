"""The part of the relay that both sides use."""
