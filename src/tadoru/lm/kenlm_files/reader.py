"""Open a KenLM binary of either family."""

import numpy as np

from tadoru.core.modelfile import checking, mapped
from tadoru.core.output import FilePath
from tadoru.lm.kenlm_files.header import TRIE, read_header
from tadoru.lm.kenlm_files.probing_model import open_probing
from tadoru.lm.ngram.model import NgramModel
lazy from tadoru.lm.kenlm_files.tries import read_trie


def read_kenlm(path: FilePath, lazy: bool, threads: int | None) -> NgramModel:
    data = np.frombuffer(mapped(path), np.uint8)
    header = read_header(path, data)
    with checking(path):
        if header.kind < TRIE:
            model = open_probing(header, data[header.size :])
            if not lazy:
                model.verify()
            return model
        return read_trie(header, data[header.size :], threads)
