"""Score the documents of a corpus by perplexity, and keep some."""
