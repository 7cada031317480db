"""Every parser, with its share of the inputs. The quicker it is, the more it gets."""

from tests.fuzz import analysers, models
from tests.fuzz.running import Target

TARGETS = {
    "formats": Target(2500, analysers.formats),
    "templates": Target(4100, analysers.templates),
    "training": Target(2, analysers.training),
    "source": Target(30, analysers.source),
    "compiled": Target(60, analysers.compiled_files),
    "trained": Target(10, analysers.trained),
    "arpa": Target(700, models.arpa),
    "kenlm": Target(400, models.kenlm),
    "unsealed": Target(1500, models.unsealed),
    "ngram": Target(250, models.ngram),
    "compact": Target(120, models.compact),
    "class": Target(80, models.classes),
    "mixture": Target(50, models.mixture),
    "cache": Target(50, models.cache),
    "neural": Target(20, models.neural),
    "counts": Target(60, models.counts),
    "count-lines": Target(40, models.count_lines),
    "spelling": Target(25, models.spelling),
    "spelling-ko": Target(3, models.korean_spelling),
}
