"""`tadoru lm`."""

from tadoru.cli.options import command_group

app = command_group("Train and use language models.")
