"""Tokens as JSON Lines and CoNLL-U, and in the plain formats once contractions are expanded."""

import functools
import json
from typing import NamedTuple

from tadoru.morph.tagset import Entry
from tadoru.morph.tokens import Token, expanded

# Universal parts of speech. The longest matching prefix of a dictionary's own decides.
_UNIVERSAL = {
    tag: universal
    for universal, tags in {
        "NOUN": "名詞 接頭詞 接頭辞 接尾辞 NNG NNB NNBC XPN XSN XR",
        "PROPN": "名詞-固有名詞 名詞-人名 名詞-地名 名詞-組織名 NNP",
        "PRON": "代名詞 名詞-代名詞 指示詞 NP",
        "NUM": "名詞-数 名詞-数詞 NR SN",
        "VERB": "動詞 VV XSV",
        "ADJ": "形容詞 形状詞 連体詞 名詞-形容動詞語幹 VA VCN XSA",
        "ADV": "副詞 指示詞-副詞形態指示詞 MAG",
        "DET": "指示詞-連体詞形態指示詞 MM",
        "AUX": "助動詞 判定詞 動詞-接尾 接尾辞-動詞性接尾辞 形状詞-助動詞語幹 VX VCP EP",
        "ADP": "助詞 JKS JKC JKG JKO JKB JKV JKQ JX",
        "SCONJ": "助詞-接続助詞 助詞-準体助詞 EC",
        "CCONJ": "接続詞 MAJ JC",
        "PART": "助詞-終助詞 EF ETN ETM",
        "INTJ": "感動詞 フィラー IC",
        "PUNCT": "補助記号 特殊 記号-句点 記号-読点 記号-括弧開 記号-括弧閉 SF SE SSO SSC SC",
        "SYM": "記号 空白 特殊-記号 特殊-空白 補助記号-一般 補助記号-ＡＡ SY",
    }.items()
    for tag in tags.split()
}
_CACHED = 1 << 17
_json = json.JSONEncoder(ensure_ascii=False).encode


class Reading(NamedTuple):
    """One analysis of a sentence."""

    number: int
    text: str
    tokens: list[Token]
    rank: int | None = None  # among the n best
    probabilities: list[float] | None = None


def as_json(reading: Reading, expand: bool) -> str:
    _, text, tokens, rank, probabilities = reading
    if expand and probabilities:
        probabilities = [p for t, p in zip(tokens, probabilities, strict=True) for _ in t.expand()]
    items = []
    for surface, start, end, entry in expanded(tokens) if expand else tokens:
        head, tail = _json_parts(surface, entry)
        items.append(f'{head}{start}, "end": {end}{tail}')
    if probabilities:
        items = [
            f'{i[:-1]}, "probability": {p}}}' for i, p in zip(items, probabilities, strict=True)
        ]
    ranked = "" if rank is None else f'"rank": {rank}, '
    return f'{{"text": {_json(text)}, {ranked}"tokens": [{", ".join(items)}]}}\n'


@functools.lru_cache(_CACHED)
def _json_parts(surface: str, entry: Entry) -> tuple[str, str]:
    token = Token(surface, 0, 0, entry)
    names = "pos", "lemma", "reading", "features", "unknown"
    rest = {name: getattr(token, name) for name in names}
    return f'{{"surface": {_json(surface)}, "start": ', ", " + _json(rest)[1:]


def as_conllu(reading: Reading, expand: bool) -> str:
    number, text, tokens, rank, probabilities = reading
    if not tokens:
        return ""  # the format has no empty sentence
    name = number if rank is None else f"{number}-{rank}"
    lines, word = [f"# sent_id = {name}\n# text = {text.strip(' ')}\n"], 0
    for k, token in enumerate(tokens):
        misc = "SpaceAfter=No" if k + 1 < len(tokens) and tokens[k + 1].start == token.end else "_"
        if probabilities:
            misc = f"Probability={probabilities[k]:f}|{misc}".removesuffix("|_")
        parts = token.expand() if expand else [token]
        if len(parts) > 1:
            lines.append(
                f"{word + 1}-{word + len(parts)}\t{token.surface}" + "\t_" * 7 + f"\t{misc}\n"
            )
            misc = "_"
        for part in parts if len(parts) > 1 else [token]:
            word += 1
            lines.append(f"{word}{_conllu_columns(part.surface, part.entry)}{misc}\n")
    return "".join(lines) + "\n"


@functools.lru_cache(_CACHED)
def _conllu_columns(surface: str, entry: Entry) -> str:
    pos = [level.partition("+")[0] for level in entry.pos]
    prefixes = ("-".join(pos[:k]) for k in range(len(pos), 0, -1))
    universal = next(filter(None, map(_UNIVERSAL.get, prefixes)), "X")
    columns = surface, Token(surface, 0, 0, entry).lemma, universal, "-".join(entry.pos) or "_"
    return "\t" + "\t".join([column.replace("\t", " ") for column in columns]) + "\t_\t_\t_\t_\t"


def as_lines(reading: Reading, expand: bool) -> str:
    tokens = expanded(reading.tokens) if expand else reading.tokens
    return "".join([f"{token.surface}\t{token.entry.feature}\n" for token in tokens]) + "EOS\n"


def as_wakati(reading: Reading, expand: bool) -> str:
    tokens = expanded(reading.tokens) if expand else reading.tokens
    return "".join([f"{token.surface} " for token in tokens]) + "\n"
