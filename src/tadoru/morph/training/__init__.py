"""Train, adapt, evaluate and export dictionaries. Analysis never imports this package."""
