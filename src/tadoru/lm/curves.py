"""The learning curve of a model that keeps the history of its training."""

from tadoru.core.errors import TadoruError, require
from tadoru.core.pictures.chart import Chart, Panel, Series
from tadoru.lm.model import Model


def learning_curve(model: Model) -> Chart:
    info = model.info()
    kind, rows = info.get("cell", info["kind"]), info.get("history", [])
    require(rows, f"this {kind} model has no learning curve; only neural training leaves one")
    try:
        training, heldout = (
            [(float(row["epochs"]), float(row[name])) for row in rows if row[name] is not None]
            for name in ("training", "heldout")
        )
        summary = f"{rows[-1]['epochs']:,.1f} epochs in {rows[-1]['seconds']:,.0f} seconds"
    except KeyError, TypeError, ValueError:
        raise TadoruError("the model's record of its training is damaged; train it again") from None
    series = [Series("training", training, f"last {training[-1][1]:,.1f}" if training else "")]
    if heldout:
        series.insert(0, Series("held-out", heldout, f"best {min(y for _, y in heldout):,.1f}"))
    return Chart(f"Learning curve: {kind}", summary, "epochs", [Panel("Perplexity", series)])
