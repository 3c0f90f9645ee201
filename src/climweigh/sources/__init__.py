"""Where runs and observations come from. Every source yields an ensemble."""
