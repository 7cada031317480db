"""The baseline for neural models: an LSTM as PyTorch's users ordinarily write one.

Two layers of 200, a full softmax, float32 and clipped SGD, with the settings of PyTorch's own
word-language-model example: dropout 0.2, batches of 20 x 35, rate 20 quartered on a plateau.
"""

import math
import time
from pathlib import Path

import torch
from torch import nn

SIZE, LANES, STEPS = 200, 20, 35


class PlainLSTM(nn.Module):
    def __init__(self, text: Path) -> None:
        super().__init__()
        words = ["</s>", *sorted(set(text.read_text().split()))]
        self.ids = {word: number for number, word in enumerate(words)}
        self.embed, self.output = nn.Embedding(len(words), SIZE), nn.Linear(SIZE, len(words))
        self.lstm, self.drop = nn.LSTM(SIZE, SIZE, 2, dropout=0.2), nn.Dropout(0.2)
        for layer in self.embed, self.output:
            nn.init.uniform_(layer.weight, -0.1, 0.1)

    def forward(self, ids, state=None):
        hidden, state = self.lstm(self.drop(self.embed(ids)), state)
        return self.output(self.drop(hidden)), state

    def encode(self, line: str) -> list[int]:
        return [*map(self.ids.get, line.split()), 0]

    def losses(self, text: Path):
        """The mean loss of each batch of a file, with its number of tokens."""
        ids = torch.tensor([i for line in text.read_text().splitlines() for i in self.encode(line)])
        ids, state = ids[: len(ids) // LANES * LANES].view(LANES, -1).T, None
        for start in range(0, len(ids) - 1, STEPS):
            piece = ids[start : start + STEPS + 1]
            logits, state = self(piece[:-1], state)
            state, targets = tuple(part.detach() for part in state), piece[1:].flatten()
            yield nn.functional.cross_entropy(logits.flatten(0, 1), targets), len(targets)

    @torch.no_grad()
    def perplexity(self, text: Path) -> float:
        totals, sizes = zip(*((loss * n, n) for loss, n in self.eval().losses(text)), strict=True)
        return math.exp(sum(totals) / sum(sizes))

    def epochs(self, text: Path, heldout: Path):
        """Train, and after each epoch yield the seconds of training so far and the perplexity."""
        optimiser, best, seconds = torch.optim.SGD(self.parameters(), 20), math.inf, 0.0
        while True:
            started = time.perf_counter()
            for loss, _ in self.train().losses(text):
                optimiser.zero_grad()
                loss.backward()
                nn.utils.clip_grad_norm_(self.parameters(), 0.25)
                optimiser.step()
            seconds += time.perf_counter() - started
            found = self.perplexity(heldout)
            optimiser.param_groups[0]["lr"] /= 1 if found < best else 4
            best = min(best, found)
            yield seconds, found

    @torch.inference_mode()
    def score_many(self, lines: list[str], batch: int = 32) -> list[float]:
        """In padded batches of sentences of about one length."""
        sentences = sorted((torch.tensor([0, *self.encode(line)]) for line in lines), key=len)
        totals = []
        for start in range(0, len(sentences), batch):
            ids = nn.utils.rnn.pad_sequence(sentences[start : start + batch], padding_value=-100)
            logits, targets = self(ids[:-1].clamp(min=0))[0], ids[1:]
            each = nn.functional.cross_entropy(
                logits.flatten(0, 1), targets.flatten(), reduction="none"
            )
            totals += each.view_as(targets).sum(0).tolist()
        return totals

    @torch.inference_mode()
    def generate(self, tokens: int) -> list[int]:
        word, state, words = torch.zeros(1, 1, dtype=torch.long), None, []
        for _ in range(tokens):
            logits, state = self(word, state)
            word = torch.multinomial(logits[0].softmax(-1), 1)
            words.append(word.item())
        return words
