"""Pictures as self-contained SVG, and the same facts as text for a terminal."""
