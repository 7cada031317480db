"""N-gram models: counts, then smoothing, then one backoff table."""
