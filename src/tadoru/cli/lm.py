"""`tadoru lm`."""

from tadoru.cli import lm_build, lm_filter, lm_neural, lm_rerank, lm_use
from tadoru.cli.options import command_group

app = command_group("Train and use language models.")
app.command()(lm_build.train)
app.command("eval")(lm_use.evaluate)
app.command()(lm_use.score)
app.command()(lm_use.complete)
app.command()(lm_use.generate)
app.command()(lm_use.explain)
app.command()(lm_build.convert)
app.command()(lm_build.mix)
app.command()(lm_build.count)
app.command()(lm_build.compare)
app.command()(lm_rerank.rerank)
app.command("filter")(lm_filter.filter_documents)
app.command()(lm_neural.vectors)
app.command()(lm_neural.neighbours)
app.command()(lm_use.info)
