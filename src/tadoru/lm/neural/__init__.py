"""Neural language models. This package alone imports PyTorch."""
