import random
import time
import timeit
from html.parser import HTMLParser

import pytest
from markdown_it import MarkdownIt

from tadoru.spell.markup import hide_blocks, hide_markup

# "teh" must stay, and "becuase" must be corrected.
DOCUMENTS = [
    "Use `in teh box` here becuase it is",
    "---\ndesc: in teh box\n\nmore: in teh box\n---\nI go becuase it is",
    "\ufeff+++\ndesc = 'in teh box'\n+++\nI go becuase it is",
    "---\n\nI go becuase it is\n\n---\nI go becuase it is\n---",
    "Title\n---\nI go becuase it is\n\n---",
    "See [it becuase we][in teh box] and [in teh box] or [in teh box][] becuase it is",
    "See [it becuase](url), [it becuase][x] and ![it becuase](url 'in teh box').",
    "See [it becuase\nwe](\nurl 'in teh\nbox') and [in teh\nbox] becuase it is",
    "[in teh box]: teh 'in teh box'\n[a]:\n  teh\n  'in teh box'\nI go becuase it is",
    "A note [^in teh box][^a teh b] here\n\n[^teh]: I go becuase it is",
    "<script>\nvar in teh box\n\nin teh box\n</script>\nI go becuase it is",
    "<head><STYLE media=all>\n\nin teh box\n\n    </style>\n\nI go becuase it is",
    "Type <textarea>in teh\nbox</textarea> becuase it is",
    "The <script> tag is there becuase it is",
    "<!-- in teh box\n\n```\nin teh box -->\nI go becuase it is",
    "I go <!-- in teh\n\nin teh box --> becuase it is",
    '<div title="a > in teh box"\n  alt="in teh box">\nI go becuase it is\n</div>',
    "{% if teh box %} I go becuase it is {{ in teh\n\n- in teh box }} becuase it is",
    "{% highlight c %}\nteh box\n\nin teh box\n{% endhighlight %}\nI go becuase it is",
    "So $a + teh + b$ and $ a = teh + b $ or $a +\nteh + b$ becuase $2 + teh + b$ is",
    "$$\na teh b\n- a teh b\n\na teh b\n$$\nI go becuase $$ a teh b $$ is",
    "It is $5 and becuase of that $6, or 5$ and becuase of that 6$",
    "Use `$$` and `{{` or `<!--` becuase it is `}}` and `$$` or `-->`",
    "See [[in teh box]] and [[in teh box|a teh b]] becuase it is",
    "A span `in teh\nin teh box` becuase it is",
    "> A span `in teh\n> in teh box` becuase it is",
    "A stray ` mark\n\nI go becuase it is `in teh box`",
    "| a | b |\n|---|---|\n| ` | becuase it is |\n| `in teh box` | c |",
    "> Quote\n>\n>     in teh box\n>\n> I go becuase it is",
    "- item\n\n      in teh box\n\n    I go becuase it is\n-     in teh box",
    "> ```\n> in teh box\n\nI go becuase it is",
    "Text\n\n    - in teh box",
    "!!! teh\n    ```\n    in teh box\n\n    in teh box\n    ```",
    "It was in-\nteh box becuase it is",
]
PREFIXES = ["", "", "", "", "> ", ">", "- ", "1. ", "2) ", "  ", "   ", "    ", "\t", "# "]
LINES = ["", "", "", "```", "````", "~~~", "---", "===", "<div>", "</div>", "<pre>", "</pre>"]
LINES += ["[in teh box]: teh", "[teh]: /url 'in teh box'", "<!-- in teh box -->"]
PIECES = [*["in teh box"] * 8, "`", "``", "`in teh box`", "[", "]", "[teh]", "[in teh box]", "\\`"]
PIECES += ["][teh]", "][]", "](teh)", "](url 'in teh box')", "![", "*", "<b>", "<a b='in teh box'>"]
PIECES += ["<!-- in teh box -->", "<script> in teh box </script>", "$5", "<http://a.b/teh>"]


def random_document(rng, pieces=PIECES):
    def line():
        prefix = "".join(rng.choices(PREFIXES, k=rng.randint(0, 2)))
        words = " ".join(rng.choices(pieces, k=rng.randint(1, 5)))
        return prefix + (rng.choice(LINES) if rng.random() < 0.4 else words) + "\n"

    return "".join(line() for _ in range(rng.randint(1, 8)))


def in_lines(text):
    pairs = list(hide_blocks(text.splitlines(keepends=True)))
    assert "".join(given for given, _ in pairs) == text
    return "".join(hidden for _, hidden in pairs)


class Tags(HTMLParser):
    """All of some HTML but its prose."""

    def __init__(self, html):
        super().__init__()
        self.found = []
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.found.append((tag, attrs))

    def handle_comment(self, data):
        self.found.append(data)

    def handle_data(self, data):
        if self.cdata_elem:
            self.found.append(data)


def skeleton(tokens):
    for token in tokens:
        if token.type == "html_block":
            yield Tags(token.content).found
        elif token.type in ("inline", "image"):
            yield token.attrs, list(skeleton(token.children or []))
        else:
            yield token.type, token.attrs, token.info, token.type == "text" or token.content


def parsed(text):
    references = {}
    return list(skeleton(MarkdownIt().parse(text, references))), references


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"], ids=["LF", "CRLF", "CR"])
@pytest.mark.parametrize("document", DOCUMENTS, ids=range(len(DOCUMENTS)))
def test_only_the_prose_is_corrected(english, document, end):
    text = (document + "\n\nWe left becuase it rained.\n").replace("\n", end)
    assert english.fix(text) == text.replace("becuase", "because")
    assert in_lines(text) == hide_markup(text)


def test_a_markdown_parser_sees_only_text_change(english):
    rng = random.Random(0)
    documents = [random_document(rng) for _ in range(3000)]
    fixed = english.fix_many(documents)
    assert fixed[:300] == [english.fix(document) for document in documents[:300]]
    assert sum(map(str.__ne__, documents, fixed, strict=True)) > 1000
    for before, after in zip(documents, fixed, strict=True):
        assert parsed(after) == parsed(before), before


def test_markup_is_the_same_line_by_line():
    rng = random.Random(1)
    pieces = [*PIECES, "$$", "$a", "b$", "{{", "}}", "<!--", "-->", "c-", "<a", "b='c'>", "](", ")"]
    for _ in range(3000):
        text = random_document(rng, pieces)
        # Whether a blank inside markup is overwritten makes no difference.
        assert in_lines(text).replace("_", " ") == hide_markup(text).replace("_", " "), text


def test_a_line_with_nothing_open_is_not_held_back():
    lines = iter(["It costs $5, see [this](url) and `that`.\n", "More.\n"])
    next(hide_blocks(lines))
    assert list(lines) == ["More.\n"]


RUNS = ["`", "` `` ", "[", "]", "[a]", "[a]: ", "[a](", "](a (", "$", "$a ", "$ ", "$$ ", "{{", "<"]
RUNS += ["<a ", "<a b='", "<!--", "a <pre>", "> ", "- ", "-", "|", " ", ":", "a-\n", "[a]: b (\n"]


@pytest.mark.parametrize("run", RUNS)
def test_time_is_linear(run):
    def seconds(count):
        # timeit turns off garbage collection, whose time depends on what other tests have loaded.
        text = "`a` b\n" + run * count + "x"
        timer = timeit.Timer(lambda: hide_markup(text), timer=time.thread_time)
        return min(timer.repeat(3, number=1))

    assert seconds(40_000) < 25 * seconds(4_000) + 0.1
