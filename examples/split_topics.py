"""Write the prose of Python's own help topics as train.txt and test.txt, one sentence a line."""

import re
from pathlib import Path
from pydoc_data.topics import topics

paragraphs = (paragraph for text in topics.values() for paragraph in text.split("\n\n"))
prose = (" ".join(paragraph.split()) for paragraph in paragraphs if paragraph[:1].isalpha())
sentences = (sentence for text in prose for sentence in re.split(r"(?<=\.) (?=[A-Z])", text))
lines = list(dict.fromkeys(f"{sentence}\n" for sentence in sentences if sentence.endswith(".")))

Path("test.txt").write_text("".join(lines[::10]), "utf-8")
del lines[::10]
Path("train.txt").write_text("".join(lines), "utf-8")
