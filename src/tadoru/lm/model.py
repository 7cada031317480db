"""What users do with any language model, written once on the protocol."""

from abc import abstractmethod
from collections.abc import Iterable
from itertools import islice
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from tadoru.core.arrays import group_sums
from tadoru.core.errors import TadoruError, require
from tadoru.core.modelfile import Contents, file_size, write_model
from tadoru.core.output import FilePath, check_output, plain_suffix
from tadoru.core.text import Paths
from tadoru.core.threads import pipe, text_batches
from tadoru.core.vocabulary import BOS, EOS, Vocabulary
from tadoru.lm.documents import measure_texts
from tadoru.lm.evaluation import Evaluation, evaluate
from tadoru.lm.half_typed import read_half_typed
from tadoru.lm.logarithms import from_log10, probability
from tadoru.lm.prediction import Opening, Phrase, Sampling, best_phrases, generator, sample_words
from tadoru.lm.protocol import Predictor, State
from tadoru.lm.sentences import predicted
from tadoru.lm.source import Source, batches
from tadoru.lm.token_scores import token_scores
from tadoru.lm.tokenizers import get_tokenizer, restore_tokenizer
from tadoru.lm.tokenizers.base import Tokenizer
lazy from tadoru.core.pictures.chart import Chart
lazy from tadoru.lm.curves import learning_curve
lazy from tadoru.lm.explanation import Explanation, explain
lazy from tadoru.lm.loading import Origin
lazy from tadoru.lm.ngram.model import NgramModel

MAX_PHRASE = 100
_PARTIAL_BYTES = 128  # the bytes that are not a character by themselves
_SCORING_BLOCK = 1 << 18


class TokenScore(NamedTuple):
    token: str
    log10: float
    order: int  # the length of the longest n-gram that matched
    unknown: bool


class Completion(NamedTuple):
    text: str
    probability: float
    typed: str  # the end of the given text that it replaces


class Model(Predictor):
    """A language model. Scores are log10; </s> is predicted and <s> is not."""

    kind: ClassVar[str]
    exact = True  # false if scores only roughly sum to one, so that `distribution` rescales them
    origin: Origin | None = None  # the file that its arrays are mapped from

    def score(self, text: str, bos: bool = True, eos: bool = True) -> float:
        """The log10 probability of one sentence."""
        return float(self.score_lines(self.tokenizer.split_text(text), bos, eos)[0])

    def score_many(
        self, texts: Iterable[str], bos: bool = True, eos: bool = True, threads: int | None = None
    ) -> np.ndarray:
        """The log10 probability of each sentence."""
        if isinstance(texts, list | tuple) and len(texts) <= self.scoring_batch:
            threads = 1
        totals = [np.empty(0)]
        pipe(
            lambda batch: self.score_lines(self.tokenizer.split_texts(batch), bos, eos),
            batches(texts, self.scoring_batch),
            totals.append,
            threads,
        )
        return np.concatenate(totals)

    def score_lines(self, tokens: bytes, bos: bool = True, eos: bool = True) -> np.ndarray:
        """As `score_many`, for lines that the tokenizer has already split."""
        ids, line_ends = self.encode(tokens, bos, eos)
        return group_sums(self.score_ids(ids).log10, np.concatenate([[0], line_ends]))

    def score_tokens(self, text: str, bos: bool = True, eos: bool = True) -> list[TokenScore]:
        """Each predicted token of a sentence, with its score."""
        rows = next(token_scores(self, self.tokenizer.split_text(text), bos, eos))
        return list(map(TokenScore._make, rows))

    def explain(self, text: str, k: int = 3) -> Explanation:
        """Each token's surprisal, with up to k words that were likelier: a table and a picture."""
        return explain(self, text, k)

    def evaluate(
        self,
        paths: Paths | None = None,
        *,
        sentences: Iterable[str] | None = None,
        encoding: str = "utf-8",
        threads: int | None = None,
    ) -> Evaluation:
        """Perplexity and entropy on text files, or on `sentences`."""
        blocks = Source(paths, sentences, encoding).blocks("Scoring", _SCORING_BLOCK)
        return evaluate(self, blocks, self.encode_block, threads)

    def perplexity(self, document: str) -> float:
        """What `evaluate` gives for the lines of one document; NaN if it has no words."""
        return float(self.perplexity_many([document], threads=1)[0])

    def perplexity_many(self, documents: Iterable[str], threads: int | None = None) -> np.ndarray:
        """The perplexity of each document."""
        self.require_normalised("report perplexity")
        require(not isinstance(documents, str), "expected several documents; put it in a list")
        found = [np.empty(0)]
        pipe(
            lambda batch: measure_texts(self, batch).perplexities,
            text_batches(documents, _SCORING_BLOCK),
            found.append,
            threads,
        )
        return np.concatenate(found)

    def state(self, text: str = "", bos: bool = True) -> State:
        """The hashable state after the start of a sentence and `text`."""
        return self._state_after(self.tokenizer.split_prompt(text)[0], bos)

    def advance(self, state: State, token: str) -> tuple[float, State]:
        """The log10 probability of one token, which may be "</s>", and the state after it."""
        word = self.vocabulary.id(token if token.isascii() else self.tokenizer.compose(token))
        return (0.0, self.start()) if word == BOS else self.step(state, word)

    def distribution(self, context: str | State = "") -> np.ndarray:
        """The probability of each word of `vocabulary` after some text, or after a state."""
        state = self.state(context) if isinstance(context, str) else context
        probabilities = from_log10(self.next_log10(state))
        return probabilities if self.exact else probabilities / probabilities.sum()

    def complete(
        self, text: str = "", k: int = 5, *, length: int = 1, partial: bool = False
    ) -> list[Completion]:
        """The k likeliest continuations, of `length` tokens each or ending the sentence sooner.

        With `partial` the text's last word is half typed, and each completion finishes it.
        """
        require(isinstance(text, str), f"expected one str, not {type(text).__name__}")
        require(k >= 1, f"-k must be at least 1, not {k}")
        require(1 <= length <= MAX_PHRASE, f"--length must be 1 to {MAX_PHRASE}, not {length}")
        typed, openings = read_half_typed(self, text, self._state_after) if partial else ("", [])
        spaced = True  # whether any space that is wanted has been typed
        if not typed:
            tokens, state, first = self._prompt(text)
            openings, spaced = [Opening(Phrase(), state, first)], first is not None or not tokens
        found: dict[str, Completion] = {}
        for wanted in k, k + _PARTIAL_BYTES:  # again only if byte tokens took some of the places
            found, broken = {}, False
            for log10, lead, words in best_phrases(self, openings, wanted, length):
                first_word, *others = spelled = self._spell(words)
                written = self.tokenizer.join([lead + first_word, *others])
                written = written.lstrip(" " * spaced) or written
                if "\ufffd" in written and any(map(self.tokenizer.is_byte, spelled)):
                    broken = True
                    continue
                found.setdefault(written, Completion(written, probability(log10), typed))
                if len(found) == k:
                    return list(found.values())
            if not broken:
                break
        return list(found.values())

    def generate(
        self,
        text: str = "",
        *,
        seed: int | np.random.Generator | None = None,
        temperature: float = 1.0,
        top_k: int | None = None,
        top_p: float = 1.0,
        max_tokens: int = 200,
    ) -> str:
        """`text`, continued at random to the end of the sentence or for `max_tokens` tokens."""
        sampling = Sampling(temperature, top_k, top_p)
        sampling.check()
        require(max_tokens >= 0, "--max-tokens must be 0 or more")
        tokens, state, first = self._prompt(text)
        drawn = sample_words(self, state, first, sampling, generator(seed))
        whole = self.tokenizer.join(tokens + self._spell(islice(drawn, max_tokens)))
        return (text.rstrip() + whole[len(self.tokenizer.join(tokens).rstrip()) :]).lstrip()

    def _prompt(self, text: str) -> tuple[list[str], State, np.ndarray | None]:
        """Its tokens, the state after them, and the words that may come next, if not all may."""
        tokens, prefix = self.tokenizer.split_prompt(text)
        first = self.vocabulary.starting_with(prefix) if prefix else None
        return tokens, self._state_after(tokens), first

    def _state_after(self, tokens: list[str], bos: bool = True) -> State:
        ids = self.encode(" ".join([*tokens, "\n"]).encode(), bos, eos=False).ids
        state = self.start(bool(ids[0] == BOS))
        for word in ids[predicted(ids)].tolist():
            state = self.follow(state, word)
        return state

    def _spell(self, words: Iterable[int]) -> list[str]:
        return [self.vocabulary[word] for word in words if word != EOS]

    def info(self) -> dict[str, Any]:
        """What `tadoru lm info` prints."""
        return {
            "kind": self.kind,
            "tokenizer": self.tokenizer.name,
            "vocabulary": len(self.vocabulary),
            **self.details(),
            "bytes": file_size(self.contents()),
        }

    def learning_curve(self) -> Chart:
        """How a neural model's perplexities fell while it was trained."""
        return learning_curve(self)

    def save(self, path: FilePath, threads: int | None = None) -> None:
        """Write a .tdr file, or ARPA for .arpa, .arpa.gz and "-". The old file stays on failure."""
        check_model_output(path)
        if plain_suffix(path) == ".tdr":
            write_model(path, self.contents())
        else:
            self.write_arpa(path, threads)

    def write_arpa(self, path: FilePath, threads: int | None) -> None:
        self.merged(threads).write_arpa(path, threads)

    def merged(self, threads: int | None = None) -> NgramModel:
        """This model as one backoff table: itself, or for a mixture the nearest there is."""
        raise TadoruError(
            f"a {self.kind} model is not a table of n-grams, so it cannot be written as ARPA, "
            "pruned or made compact; save it as it is, as .tdr"
        )

    def compact(self, threads: int | None = None) -> NgramModel:
        """The merged model with quantised values, in about 4 bytes for each n-gram."""
        return self.merged(threads).compact(threads)

    def pruned(
        self,
        threshold: float | None = None,
        *,
        max_size: int | str | None = None,
        compact: bool = False,
        threads: int | None = None,
    ) -> NgramModel:
        """The merged model without the n-grams that matter least.

        Those go whose loss would raise its perplexity by less than the fraction `threshold`, and
        then as many as it takes for a .tdr file of `max_size` bytes, such as "20M".
        """
        merged = self.merged(threads)
        return merged.pruned(threshold, max_size=max_size, compact=compact, threads=threads)

    def with_tokenizer(self, tokenizer: FilePath | Tokenizer) -> Self:
        """The same model, splitting text in another way. The two share their tables."""
        model = self._assemble(self.vocabulary, get_tokenizer(tokenizer), self.parts())
        model.origin = self.origin
        return model

    def contents(self) -> Contents:
        """Everything that a model file holds."""
        settings, arrays = self.parts()
        return Contents(
            {"kind": self.kind, "tokenizer": self.tokenizer.name, **settings},
            {"vocabulary": self.vocabulary.as_array(), **self.tokenizer.arrays(), **arrays},
        )

    @classmethod
    def restore(cls, contents: Contents) -> Self:
        """The inverse of `contents`."""
        vocabulary = Vocabulary.from_array(contents.arrays["vocabulary"])
        return cls._assemble(vocabulary, restore_tokenizer(contents), contents)

    @classmethod
    def _assemble(cls, vocabulary: Vocabulary, tokenizer: Tokenizer, parts: Contents) -> Self:
        model = cls.from_parts(vocabulary, tokenizer, parts)
        model.tokenizer = tokenizer  # a model that wraps another starts with that one's
        return model

    def __reduce__(self) -> tuple[Any, ...]:
        """By reference to its file while that holds this model, and otherwise by value."""
        reference = self.origin and self.origin.reference(self)
        return reference or (self.restore, (self.contents(),))

    def __repr__(self) -> str:
        return f"<{self.kind} model: {len(self.vocabulary):,} words>"

    @abstractmethod
    def details(self) -> dict[str, Any]:
        """The part of `info` that is particular to this kind."""

    @abstractmethod
    def parts(self) -> Contents:
        """The settings and arrays that are particular to this kind."""

    @classmethod
    @abstractmethod
    def from_parts(cls, vocabulary: Vocabulary, tokenizer: Tokenizer, parts: Contents) -> Self:
        """Raises ValueError, KeyError or TypeError if the parts do not fit together."""

    @abstractmethod
    def verify(self) -> None:
        """Read every stored index, and raise ValueError if a kernel could not safely follow it."""


def check_model_output(path: FilePath, inputs: Iterable[FilePath] = (), arpa: bool = True) -> None:
    """`arpa` says whether the model that is coming can be written as ARPA."""
    check_output(path, inputs)
    if not str(path).lower().endswith(".tdr"):
        require(arpa, f"ARPA cannot hold this kind of model; name a .tdr file, not {path}")
        require(
            plain_suffix(path) == ".arpa" or path == "-",
            f"cannot tell the format to write from the name {path}; end it in .tdr or .arpa",
        )
