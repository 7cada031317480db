"""Samples of what the analyser reads: dictionaries, output formats and feature templates."""

import functools
import shutil

import numpy as np

from tadoru import morph
from tadoru.morph import compiled
from tadoru.morph.dictionary import Dictionary, read_settings
from tadoru.morph.partial import partial_lattice
from tadoru.morph.source import read_source
from tadoru.morph.stream import Printer, Request, analyse
from tadoru.morph.templates import KINDS
from tadoru.morph.training import features
from tadoru.morph.training.columns import SPELLING, hash_texts
from tadoru.morph.viterbi import best_steps
from tests.fuzz import mutating
from tests.fuzz.mutating import put
from tests.fuzz.running import Sample

TEXT = "猫が,abc  猫が犬😀\u200d😀か\u3099 "
SOURCE = {
    "words.csv": '猫,1,1,100,名詞,一般,猫\nが,2,1,50,助詞,*,が\n猫が,1,1,400,名詞,*,"猫,""が"\n'
    '",",2,0,-1,記号,*,*\n猫,2,0,100,動詞,*,猫\n',
    "matrix.def": "2 3\n0 0 0\n0 1 10\n0 2 500\n1 0 20\n1 1 300\n1 2 -30\n",
    "char.def": "DEFAULT 0 1 0 # any\nSPACE 0 1 0\nALPHA 1 1 2\n0x0020 SPACE\n"
    "0x0061..0x007A ALPHA\n0x72AC ALPHA DEFAULT\n",
    "unk.def": "DEFAULT,1,1,900,記号,*,*\nSPACE,0,0,0,空白,*,*\nALPHA,1,1,800,名詞,*,*\n",
    "pos-id.def": "(名詞|記号) 7\n助詞,* 8\n",
    "dicrc": "; settings\ncost-factor = 100\nbos-feature = BOS/EOS,*,*\npos-levels = 2\n"
    "lemma-field = 2\nleft-space-penalty-factor = 7,300\nunk-feature = 名詞,*,*\n"
    "output-format-type = own\nnode-format-own = %m %f[0]\\n\n",
}
GOLD = "猫\t名詞,一般,猫\nが\t助詞,*,が\nabc\t名詞,*,*\nEOS\n犬\t名詞,一般,犬\n猫\t動詞,*,猫\nEOS\n"
TEMPLATES = {
    "feature.def": "# words\nUNIGRAM U1:%F?[1]/%t/%{last2}\nBIGRAM B1:%L[0]/%R?[2]%r\n",
    "rewrite.def": "[left rewrite]\n(名詞|助詞),* $1,$2x\n[right rewrite]\n*,*,* $3\n",
}
FORMATS = [
    r"%m\t%f[0]\t%F-[0,1,2]\n",
    r"%M%pS %H %h,%c,%s,%L %S%%\s",
    r"%ps %pe %pC %pw %pc %pn %pb %pl %pL %phl %phr",
    r"%pi %t %P %pP %pA %pB %ppi, %ppc\t %ppP\\ %F\s[2]",
]
_MACROS = ["%", "%p", "%pp", "%ph", "%f[", "%F", "%f[1]", "%f[1023]", "\\", ",2", "%S", "%pE", "%m"]
_TEMPLATE_WORDS = [
    "%F[",
    "%N[3]",
    "%L[9]",
    "%{origin}",
    "%{",
    "%u",
    "%w",
    "?",
    "UNIGRAM ",
    "BIGRAM ",
]
_TEMPLATE_WORDS += ["$1", "$9", "$", ",,", "(|)", "[unigram rewrite]\n", "[left rewrite]\n"]
_SOURCE_WORDS = [
    "DEFAULT",
    "SPACE",
    "ALPHA",
    "0xFFFF",
    "..0x10FFFF",
    " 15",
    ",,",
    "reading-field=0\n",
]


def write_files(folder, files):
    folder.mkdir()
    for name, text in files.items():
        (folder / name).write_text(text, "utf-8")
    return folder


def _use_tagger(tagger, thorough):
    assert all(TEXT[token.start : token.end] == token.surface for token in tagger(TEXT))
    assert all(path[0].lemma for path in tagger.nbest(TEXT, 3) if path)
    assert len(list(tagger.tag_many([TEXT, "", TEXT], threads=1))) == 3
    data = f"{TEXT}\n".encode()
    Printer(tagger, Request()).print_steps(data, best_steps(tagger.dictionary.tables, data))
    if thorough:
        tagger.marginals(TEXT)
        tagger.partial(["猫", ("が", "助詞"), " a"])
        tagger.split(TEXT * 400)
        tagger.explain(TEXT).svg()
        tagger.add_word("が犬")
        tagger(TEXT)


def _open(folder):
    """As Tagger(folder), without the cache, whose every change is flushed to the disk."""
    return morph.Tagger(Dictionary.from_parts(compiled.read_parts(folder), read_settings(folder)))


def _in_copy(folder, name, mutate, use):
    """A sample of one file, in its own copy of the folder."""
    copy = shutil.copytree(folder, folder.with_name(f"{folder.name}-{name}"))

    def use_folder(data, thorough):
        put(copy / name, data)
        use(copy, thorough)

    return Sample((folder / name).read_bytes(), mutate, use_folder)


def _use_folder(folder, thorough):
    _use_tagger(_open(folder), thorough)


def source(folder):
    def use(copy, thorough):
        if thorough:
            morph.build(copy, folder / "built")
        in_memory = Dictionary.from_parts(*read_source(copy))
        _use_tagger(_open(folder / "built") if thorough else morph.Tagger(in_memory), thorough)

    files = write_files(folder / "source", SOURCE)
    mutate = functools.partial(mutating.text, words=_SOURCE_WORDS)
    return [_in_copy(files, name, mutate, use) for name in SOURCE]


def compiled_files(folder):
    morph.build(write_files(folder / "source", SOURCE), built := folder / "built")
    for name in "sys.dic", "unk.dic", "matrix.bin":
        yield _in_copy(built, name, mutating.binary, _use_folder)
    # Of char.bin, only the classes of the text's characters matter.
    table = (built / "char.bin").stat().st_size - 4 * compiled.CLASSED_CHARACTERS
    places = [table + 4 * ord(c) + k for c in f"\0{TEXT}" if c < "\uffff" for k in range(4)]
    mutate = functools.partial(mutating.binary, places=places)
    yield _in_copy(built, "char.bin", mutate, _use_folder)

    def use_words(data, thorough):
        _use_tagger(morph.Tagger(base, put(user, data)), thorough)

    base, words = _open(built).dictionary, bytearray((built / "sys.dic").read_bytes())
    words[8] = compiled.USER
    (user := folder / "user.dic").touch()
    yield Sample(bytes(words), mutating.binary, use_words)


def _train(folder, output, **options):
    gold, lexicon = folder / "gold.mecab", folder / "source"
    if not gold.exists():
        gold.write_text(GOLD, "utf-8")
        write_files(lexicon, SOURCE | {"dicrc": "bos-feature = BOS/EOS,*,*\n"})
    morph.train(gold, folder / output, lexicon, iterations=2, threads=1, **options)
    return folder / output


def trained(folder):
    for method in "crf", "memm", "bi":
        model = _train(folder, method, method=method)
        yield _in_copy(model, "extras.tdr", mutating.resealed, _use_folder)


def training(folder):
    """Templates, through the whole of training."""

    def use(portable, copy, thorough):
        _use_folder(_train(folder, "model", templates=copy, portable=portable), thorough)

    mutate = functools.partial(mutating.text, words=_TEMPLATE_WORDS)
    for portable in False, True:
        files = write_files(folder / f"templates-{portable}", TEMPLATES)
        for name in TEMPLATES:
            yield _in_copy(files, name, mutate, functools.partial(use, portable))


def templates(folder):
    """Templates, as far as the keys and views that they make."""
    fields = hash_texts(["名詞,一般,猫", "助詞,*,が", "記号"], 3)
    words = dict.fromkeys(["F", "N"], fields) | dict.fromkeys(["origin", *SPELLING], fields[:1])
    (path := folder / "any.def").touch()

    def lines(data, thorough):
        if thorough:
            return features.definitions(put(path, data), "utf-8")
        found = filter(None, map(str.strip, data.decode(errors="replace").split("\n")))
        return {line: line for line in found if line[0] != "#"}

    def use_features(data, thorough):
        unigrams, bigrams = features.parse_templates(lines(data, thorough))
        keys = [template.keys(words) for template in unigrams]
        keys += [template.keys({side: fields}) for template in bigrams for side in "LR"]
        assert all(key.shape == (3,) and key.dtype == np.uint64 for key in keys)

    def use_rules(data, thorough):
        features.rewritten_views(fields, lines(data, thorough))

    mutate = functools.partial(mutating.text, words=_TEMPLATE_WORDS)
    sound = [text.encode() for text in TEMPLATES.values()]
    # Rules take ten times as long to apply.
    return [Sample(sound[0], mutate, use_features)] * 9 + [Sample(sound[1], mutate, use_rules)]


def formats(folder):
    tagger = morph.Tagger(
        Dictionary.from_parts(*read_source(write_files(folder / "source", SOURCE)))
    )
    data, request = f"{TEXT}\n\n猫\n".encode(), Request(nbest=2, marginal=True)
    steps = best_steps(tagger.dictionary.tables, data)
    sentences = [["猫が a"], [("猫", "x,y,z")]]
    analyses = [analyse(partial_lattice(tagger.dictionary, sentences[:n]), request) for n in (1, 2)]

    def use(template, thorough):
        # As the command line gives it. Each kind of node has its turn.
        template = template.decode(errors="surrogateescape")
        kinds = KINDS if thorough else [KINDS[len(template) % len(KINDS)]]
        printer = Printer(tagger, Request(), {f"{kind}-format": template for kind in kinds})
        if thorough or printer.whole_lattices:
            printer.print_analysis(analyses[thorough], thorough)
        else:
            printer.print_steps(data, steps)

    mutate = functools.partial(mutating.text, words=_MACROS)
    return [Sample(template.encode(), mutate, use) for template in FORMATS]
