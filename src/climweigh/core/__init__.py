"""Types and helpers that every other package stands on."""
