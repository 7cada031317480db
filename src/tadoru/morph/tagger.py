"""The analyser as Python programs use it."""

import functools
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral
from typing import Any

import numpy as np

from tadoru.core.errors import TadoruError, require
from tadoru.core.output import FilePath
from tadoru.core.text import Paths, as_paths
from tadoru.morph import user_words
from tadoru.morph.analyser import Analyser, Tagged
from tadoru.morph.arguments import check_numbers, check_paths, wrong_type
from tadoru.morph.copying import SLACK
from tadoru.morph.dictionary import Dictionary, load_dictionary
from tadoru.morph.lattice import Lattice, build_lattice
from tadoru.morph.partial import Piece, partial_lattice
from tadoru.morph.tagset import recognise
from tadoru.morph.tokens import Token, expanded, join_surfaces
from tadoru.morph.viterbi import best_steps, encode_sentences
from tadoru.morph.word_classes import Draft, WordClasses
from tadoru.morph.word_costs import Additions, add_words
lazy from tadoru.morph.explanation import Explanation, explain


class Tagger:
    """Splits text into words and tags them, as MeCab does.

    `dictionary` is "ja", "ko", a folder or a package name. `user` names CSV files or compiled
    user dictionaries. `settings` take the place of lines of the dictionary's dicrc.
    """

    def __init__(
        self,
        dictionary: FilePath | Dictionary = "ja",
        user: Paths | None = None,
        *,
        encoding: str = "utf-8",
        settings: Mapping[str, str] | None = None,
    ) -> None:
        settings = settings or {}
        require(
            isinstance(settings, Mapping) and all(isinstance(v, str) for v in settings.values()),
            'settings must be a dict of str, such as {"max-grouping-size": "10"}',
        )
        self._settings = dict(settings)
        if isinstance(dictionary, Dictionary):
            require(not settings, "a loaded Dictionary has its settings already; give them to it")
            self._base, self._source = dictionary, None
        else:
            self._base = load_dictionary(dictionary, settings)
            self._source = self._base.settings["dicdir"]
        self.tagset = recognise(self._base)
        self._classes = WordClasses(self._base, self.tagset)
        # Words are only ever appended, and `_current` is replaced whole, so threads need no lock.
        self._drafts: list[Draft] = []
        self._current = (0, Analyser(self._base, self.tagset), Additions(self._base, [], {}))
        for path in as_paths(() if user is None else user):
            self.add_words(path, encoding=encoding)

    @property
    def analyser(self) -> Analyser:
        """The analyser for the words added so far."""
        count, analyser, additions = self._current
        if count != len(self._drafts):
            drafts = self._drafts[count:]
            additions = add_words(self._base, additions, drafts, self.tagset.korean)
            analyser = Analyser(additions.dictionary, self.tagset)
            self._current = (count + len(drafts), analyser, additions)
        return analyser

    @property
    def dictionary(self) -> Dictionary:
        return self.analyser.dictionary

    def tag(self, text: str, *, expand: bool = False) -> list[Token]:
        """The tokens of the best path. `expand` replaces Korean contractions by their morphemes."""
        if not isinstance(text, str):
            raise _not_text(text)
        tokens = self.analyser.analyse(text, True)
        return expanded(tokens) if expand else tokens

    __call__ = tag

    def split(self, text: str, *, expand: bool = False) -> list[str]:
        """The surfaces of the best path."""
        if not isinstance(text, str):
            raise _not_text(text)
        if expand:
            return [token.surface for token in self(text, expand=True)]
        return self.analyser.analyse(text, False)

    def tag_many(
        self, texts: Iterable[str], *, expand: bool = False, threads: int | None = None
    ) -> Sequence[list[Token]]:
        """The tokens of each text."""
        require(not isinstance(texts, str), "tag_many takes many texts; for one, call tagger(text)")
        if isinstance(texts, bytes) or not isinstance(texts, Iterable):
            raise wrong_type("texts", "a list or other iterable of str", texts)
        check_numbers(whole=True, threads=threads)
        texts = list(texts)
        if others := [text for text in texts if not isinstance(text, str)]:
            raise _not_text(others[0])
        return Tagged(self.analyser, texts, expand, threads)

    def wakati(self, data: bytes, *, mark_spaces: bool = False) -> bytes:
        """UTF-8 lines in, as many lines of space-separated surfaces out, without holding the GIL.

        `mark_spaces` puts ▁ before each word that had white space before it in its line.
        """
        if not isinstance(data, bytes | bytearray | memoryview):
            raise TadoruError(
                f"wakati takes UTF-8 bytes, not {type(data).__name__}; "
                "for a str, call tagger.split(text)"
            )
        data = bytes(data) + (b"" if data[-1:] in b"\n" else b"\n")
        steps = best_steps(self.dictionary.tables, data)
        out = np.empty(len(data) + 4 * len(steps) + SLACK, np.uint8)
        size = join_surfaces(data, steps, len(steps), ord(" "), ord("\n"), bool(mark_spaces), out)
        return out[:size].tobytes()

    def lattice(self, text: str | Sequence[Piece]) -> Lattice:
        """Every candidate word of a sentence, or of pieces as `partial` takes them."""
        if isinstance(text, str):
            return build_lattice(self.dictionary.all_tables, encode_sentences([text]))
        if isinstance(text, bytes) or not isinstance(text, Iterable):
            raise _not_text(text)
        return partial_lattice(self.dictionary, [list(map(_checked_piece, text))])

    def partial(self, pieces: Sequence[Piece]) -> list[Token]:
        """Analyse the pieces joined, with a boundary between each two.

        A piece (surface, pattern) is one token whose features start like `pattern`, in which
        "*" matches any field: tagger.partial(["にわ", ("に", "助詞"), "はにわ"]).
        """
        lattice = self.lattice(pieces)
        return self.analyser.node_tokens(lattice, lattice.best_path()[1:-1])

    def nbest(self, text: str | Sequence[Piece], n: int) -> list[list[Token]]:
        """The n best analyses, best first. Two may differ in their tags only."""
        if not isinstance(n, Integral):
            raise wrong_type("n", "an int", n)
        lattice = self.lattice(text)
        return self.analyser.run_tokens(lattice, lattice.best_paths(n))

    def marginals(
        self, text: str | Sequence[Piece], *, every: bool = False, theta: float | None = None
    ) -> list[tuple[Token, float]]:
        """Each token of the best path, or `every` candidate, with its probability over all paths.

        A path weighs exp(-theta * cost). The default, 1 / cost-factor, is the model's own scale.
        """
        check_numbers(theta=theta)
        lattice = self.lattice(text)
        marginals = lattice.marginals(1 / self._base.cost_factor if theta is None else theta)
        numbers = (lattice.every_node() if every else lattice.best_path())[1:-1]
        tokens = self.analyser.node_tokens(lattice, numbers)
        return list(zip(tokens, marginals.probability(numbers).tolist(), strict=True))

    def explain(self, text: str, rivals: int | None = None) -> Explanation:
        """The best path and its nearest rivals, with their costs: a table and a picture.

        The default for `rivals` is one for each word, and at least four, of those worth showing.
        """
        check_numbers(whole=True, rivals=rivals)
        return explain(self, text, rivals)

    def add_word(
        self,
        surface: str,
        pos: str | Sequence[str] = (),
        *,
        lemma: str | None = None,
        reading: str | None = None,
        cost: int | None = None,
        left: int | None = None,
        right: int | None = None,
    ) -> None:
        """Add a word to this tagger; by default a common noun, at a cost that lets it win.

        `pos` is a part of speech such as "名詞,固有名詞" or "NNP", or all the fields of a row.
        """
        for value in (surface, lemma or "", reading or ""):
            if not isinstance(value, str):
                raise _not_text(value, several="add one word at a time")
        check_numbers(whole=True, cost=cost, left=left, right=right)
        features = _checked_pos(pos)
        word = user_words.Word(surface, features, lemma, reading, left, right, cost)
        self._drafts.append(self._classes.complete(word))

    def add_words(self, path: FilePath, *, encoding: str = "utf-8") -> None:
        """Add the words of a CSV file or a compiled user dictionary: all, or on an error none."""
        require(
            not isinstance(path, list | tuple | set),
            "add_words takes one file's path; for words in a list, call add_word for each",
        )
        check_paths(path=path)
        if user_words.is_compiled(path):
            rows = user_words.read_compiled(path, self._base.tables.matrix.shape)
            self._drafts.extend([Draft(row) for row in rows])
        else:
            self._drafts.extend(self._classes.complete_all(user_words.read_csv(path, encoding)))

    def __reduce__(self) -> tuple[Any, ...]:
        """A dictionary on disk is pickled as its path; user words go with their settled costs."""
        _ = self.analyser
        additions = self._current[2]
        remake = functools.partial(Tagger, settings=self._settings)
        return remake, (self._source or self._base,), (additions.rows, additions.costs)

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        rows, costs = state
        if rows:
            self._drafts = list(map(Draft, rows))
            additions = add_words(self._base, Additions(self._base, [], costs), self._drafts, False)
            self._current = (len(rows), Analyser(additions.dictionary, self.tagset), additions)


def _checked_pos(pos: str | Sequence[str]) -> list[str]:
    if isinstance(pos, str):
        return user_words.split_pos(pos)
    fields = list(pos) if isinstance(pos, Iterable) else [pos]
    require(
        all(isinstance(field, str) for field in fields),
        f'pos must be a str such as "名詞,固有名詞", or a list of str, not {pos!r:.60}',
    )
    return fields


def _checked_piece(piece: Piece) -> Piece:
    match piece:
        case str() | (str(), str() | None):
            return piece
    raise TadoruError(
        f'a piece must be a str or a pair such as ("に", "助詞,格助詞"), not {piece!r}'
    )


def _not_text(value: object, several: str = "tag_many takes several") -> TadoruError:
    cure = several if isinstance(value, list | tuple) else "decode or skip it"
    return TadoruError(f"a text must be one str, not {type(value).__name__}; {cure}")
