"""Energy-balance models."""
