"""Reading the binary files of KenLM's build_binary."""
