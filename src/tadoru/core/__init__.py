"""What every part shares: kernels, threads, text, files, errors."""
