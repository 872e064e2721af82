"""Charts as SVG. They hold no text of the owner's, so nothing in them needs escaping."""

import io

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from edgeface.evaluation.metrics import NEVER, Roc
from edgeface.evaluation.open_set import Tally

BLUE, ORANGE, GREY = "#0072b2", "#d55e00", "#555555"  # distinct to colour-blind eyes too
BINS = 40
LINEAR_FAR = 0.01  # the axis is logarithmic above this, and so can still show zero


def chart(x_label: str, y_label: str) -> Axes:
    axes = Figure(figsize=(6.4, 3.3), layout="constrained").subplots()
    axes.set(xlabel=x_label, ylabel=y_label)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color="#e5e5e5")
    axes.set_axisbelow(True)
    return axes


def share_chart(x_label: str, y_label: str) -> Axes:
    axes = chart(x_label, y_label)
    axes.set_ylim(-0.03, 1.03)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    return axes


def roc_chart() -> Axes:
    axes = share_chart("Strangers named (FAR)", "Members named (CCR)")
    axes.set_xscale("symlog", linthresh=LINEAR_FAR, linscale=0.7)
    axes.set_xlim(-LINEAR_FAR / 15, 1)
    ticks = (0, 0.005, 0.01, 0.03, 0.1, 0.3, 1)
    axes.set_xticks(ticks, [f"{100 * tick:g}%" for tick in ticks])
    return axes


def svg(axes: Axes) -> str:
    columns = 2 if len(axes.get_legend_handles_labels()[1]) > 3 else 3
    axes.legend(frameon=False, loc="lower left", bbox_to_anchor=(0, 1), ncols=columns)
    figure, text = axes.get_figure(), io.StringIO()
    assert isinstance(figure, Figure)
    # With a fixed salt and no date, the same results give the same bytes.
    with matplotlib.rc_context({"svg.hashsalt": "edgeface", "svg.fonttype": "none"}):
        figure.savefig(
            text, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type"))
        )
    return "<svg" + text.getvalue().partition("<svg")[2]


def roc_plot(roc: Roc, far: float, ccr: float) -> str:
    axes = roc_chart()
    axes.step(roc.far, roc.ccr, where="post", color=BLUE, label="Other thresholds")
    axes.plot(far, ccr, "o", color=ORANGE, label="This strictness")
    return svg(axes)


def scores_plot(frames: Tally) -> str:
    axes = chart("Best score, in deviations above its threshold", "Share of pictures")
    margins = {
        side: [each.margin for each in frames.of(side) if each.margin > NEVER]
        for side in (True, False)
    }
    edges = np.histogram_bin_edges([0.0, *margins[True], *margins[False]], BINS)
    edges = np.append(edges, 2 * edges[-1] - edges[-2]) - (edges[0] % (edges[1] - edges[0]))
    for side, label, colour in ((True, "Members", BLUE), (False, "Strangers", ORANGE)):
        if margins[side]:
            shares = np.histogram(margins[side], edges)[0] / len(margins[side])
            axes.stairs(shares, edges, fill=True, color=colour, alpha=0.6, label=label)
    axes.axvline(0, color=GREY, linestyle="--", label="Threshold")
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    return svg(axes)


def by_frame_plot(steps: list[Tally]) -> str:
    axes = share_chart("Frames seen", "Share of visits")
    lines = (("ccr", "Members named", BLUE), ("far", "Strangers named", ORANGE))
    for name, label, colour in (*lines, ("fcr", "Members misnamed", GREY)):
        if rates := [rate.value for step in steps if (rate := step.rate(name))]:
            style = ":" if name == "fcr" else ".-"
            axes.plot(range(1, len(rates) + 1), rates, style, color=colour, label=label)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    return svg(axes)
