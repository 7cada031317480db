"""Class models: p(word | class) times p(class | the classes before)."""
