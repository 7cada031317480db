"""pyctcdecode's beam search, over simulated output of a speech recogniser."""

import multiprocessing
import re
from pathlib import Path
from pydoc_data.topics import topics

import numpy as np

TOLERANCE = 1e-3  # KenLM adds in single precision
LABELS = ["", " ", *"abcdefghijklmnopqrstuvwxyz"]


def plain(text: str) -> str:
    return " ".join(re.findall("[a-z]+", text.lower()))


def noisy_logits(sentence: str, seed: int) -> np.ndarray:
    """A frame for each letter and then a blank one, with other letters often as likely."""
    frames = [label for letter in sentence for label in (LABELS.index(letter), 0)]
    logits = np.random.default_rng(seed).normal(0, 2.2, (len(frames), len(LABELS)))
    logits[np.arange(len(frames)), frames] += 9
    return logits


def results(scratch: Path) -> dict:
    from pyctcdecode import BeamSearchDecoderCTC, build_ctcdecoder

    from tadoru import lm

    lines = [line for text in topics.values() for line in map(plain, text.split(". ")) if line]
    arpa = scratch / "model.arpa"
    if not arpa.exists():
        lm.train(sentences=lines, order=4).save(arpa)
    decoder = build_ctcdecoder(LABELS, str(arpa))
    batch = [noisy_logits(line[:80], seed) for seed, line in enumerate(lines[::100])]
    with multiprocessing.get_context("fork").Pool(2) as pool:
        texts = decoder.decode_batch(pool, batch)
    saved = scratch / f"decoder{len(list(scratch.iterdir()))}"
    saved.mkdir()
    decoder.save_to_dir(str(saved))
    again = BeamSearchDecoderCTC.load_from_dir(str(saved))
    beams = [again.decode_beams(logits, hotwords=["lambda"])[:5] for logits in batch[:10]]
    return {
        "decode_batch": texts,
        "decode_beams": [[[beam[0], float(beam[-1])] for beam in each] for each in beams],
    }
