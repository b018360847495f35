"""Plotly figures of results. Each returns None when it has nothing to draw."""

import html
from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean
from typing import Any

import plotly.graph_objects as go

from explorer.core.symptoms import SYMPTOMS
from explorer.evaluation.results import Row, agreement, published
from explorer.ui.render import method_name

_COLOURS = ["#2f8797", "#c98a2b", "#8a68c2", "#4a80d0", "#4b9a6f", "#c2667c", "#7f8f98"]
_MARKERS = ["circle", "square", "diamond", "triangle-up", "cross", "x", "star"]
_GRID = "rgba(128,145,155,0.25)"
_SHADES = [[0, "rgba(47,135,151,0.04)"], [1, "rgba(47,135,151,0.55)"]]


def _name(row: Row) -> str:
    return html.escape(row.name)


def _figure(
    traces: Sequence[Any], height: int, x: dict[str, Any] | None = None, y: dict[str, Any] | None = None
) -> go.Figure:
    axis = {"gridcolor": _GRID, "zeroline": False, "automargin": True, "fixedrange": True}
    layout = {
        "template": "none",
        "height": height,
        "margin": {"l": 10, "r": 20, "t": 10, "b": 10},
        "paper_bgcolor": "rgba(0,0,0,0)",
        "plot_bgcolor": "rgba(0,0,0,0)",
        "colorway": _COLOURS,
        "font": {"family": "system-ui, sans-serif", "size": 13},
        "hoverlabel": {"bgcolor": "#1d2b33"},
        "legend": {"orientation": "h", "yanchor": "bottom", "y": 1.02, "x": 0},
        "scattermode": "group" if y and y.get("autorange") == "reversed" else "overlay",
        "xaxis": axis | (x or {}),
        "yaxis": axis | (y or {}),
    }
    return go.Figure(list(traces), layout)


def _marker(index: int) -> dict[str, Any]:
    return {"symbol": _MARKERS[index % len(_MARKERS)], "size": 10}


def _grid(cells: dict[tuple[str, str], float], digits: str = ".2f") -> go.Figure | None:
    """A heat map of values by (row, column), with each value written in its cell."""
    if not cells:
        return None
    rows, columns = list(dict.fromkeys(row for row, _ in cells)), list(dict.fromkeys(column for _, column in cells))
    values = [[cells.get((row, column)) for column in columns] for row in rows]
    text = [["" if value is None else format(value, digits) for value in line] for line in values]
    heat = go.Heatmap(
        z=values,
        x=columns,
        y=rows,
        text=text,
        texttemplate="%{text}",
        colorscale=_SHADES,
        showscale=False,
        xgap=2,
        ygap=2,
        hoverinfo="skip",
    )
    plain = {"showgrid": False, "type": "category"}
    return _figure([heat], 90 + 32 * len(rows), {**plain, "side": "top"}, {**plain, "autorange": "reversed"})


def leaderboard(rows: Sequence[Row]) -> go.Figure | None:
    ranked = sorted(rows, key=lambda row: -row.figures["positive_f1"])
    traces = []
    for index, (figure, title) in enumerate(
        (("positive_f1", "Finding posts (positive F1)"), ("span_f1", "Finding evidence (span F1)"))
    ):
        kept = [
            (_name(row), row.figures[figure], *row.figures["intervals"][figure])
            for row in ranked
            if row.figures[figure] is not None
        ]
        if kept:
            names, values, lows, highs = zip(*kept, strict=True)
            errors = {
                "array": [high - value for high, value in zip(highs, values, strict=True)],
                "arrayminus": [value - low for low, value in zip(lows, values, strict=True)],
            }
            traces.append(
                go.Scatter(
                    x=values,
                    y=names,
                    error_x=errors,
                    mode="markers",
                    marker=_marker(index),
                    name=title,
                    orientation="h",
                    showlegend=True,
                )
            )
    return (
        _figure(traces, 110 + 48 * len(rows), {"range": [-0.03, 1.03]}, {"autorange": "reversed"}) if traces else None
    )


def speed(rows: Sequence[Row]) -> go.Figure | None:
    traces = [
        go.Scatter(
            x=[row.figures["seconds_per_post"]],
            y=[row.figures["positive_f1"]],
            mode="markers",
            marker=_marker(index),
            name=_name(row),
            showlegend=True,
        )
        for index, row in enumerate(rows)
        if row.figures.get("seconds_per_post") and row.method != "always-negative"
    ]
    return (
        _figure(traces, 300, {"type": "log", "title": "Seconds a post", "dtick": 1}, {"title": "Positive F1"})
        if traces
        else None
    )


def symptoms(rows: Sequence[Row]) -> go.Figure | None:
    return _grid(
        {
            (f"{SYMPTOMS[key].name} ({figures['count']})", f"{_name(row)}: {measure}"): figures[measure]
            for row in rows
            for key, figures in sorted(row.figures["symptoms"].items(), key=lambda item: -item[1]["count"])
            for measure in ("recall", "precision")
        }
    )


def checks(rows: Sequence[Row]) -> go.Figure | None:
    return _grid(
        {
            (f"{html.escape(kind.replace('_', ' '))} ({result['count']})", _name(row)): result["right"]
            for row in rows
            for kind, result in row.figures.get("checks", {}).items()
        }
    )


def reliability(rows: Sequence[Row]) -> go.Figure | None:
    traces = [
        go.Scatter(
            x=[each["score"] for each in bins],
            y=[each["positive"] for each in bins],
            text=[f"{each['posts']} posts" for each in bins],
            mode="lines+markers",
            marker=_marker(index),
            name=f"{_name(row)} (error {row.figures['calibration_error']:.3f})",
        )
        for index, row in enumerate(rows)
        if (bins := row.figures["reliability"])
    ]
    ideal = go.Scatter(x=[0, 1], y=[0, 1], mode="lines", line={"dash": "dot", "color": _COLOURS[-1]}, name="Ideal")
    return (
        _figure([*traces, ideal], 340, {"title": "Score given"}, {"title": "Share labelled positive"})
        if traces
        else None
    )


def between_methods(rows: Sequence[Row]) -> go.Figure | None:
    pairs = agreement([row for row in rows if row.method != "always-negative"])
    return _grid({(html.escape(one), html.escape(other)): share for (one, other), share in pairs.items()}, ".0%")


def settings_grid(rows: Sequence[Row]) -> go.Figure | None:
    seeds: dict[tuple[str, str], list[float]] = defaultdict(list)
    for row in rows:
        seeds[_name(row), html.escape(row.setting)].append(row.figures["positive_f1"])
    return _grid({cell: fmean(values) for cell, values in seeds.items()})


def learning_curves(rows: Sequence[Row]) -> go.Figure | None:
    points: dict[tuple[str, str], dict[int, list[float]]] = defaultdict(lambda: defaultdict(list))
    for row in (row for row in rows if row.method != "always-negative"):
        for figure in ("positive_f1", "span_f1"):
            if row.figures[figure] is not None:
                points[_name(row), figure][row.size or 0].append(row.figures[figure])
    traces = [
        go.Scatter(
            x=sorted(sizes),
            y=[fmean(sizes[size]) for size in sorted(sizes)],
            mode="lines+markers",
            marker=_marker(index // 2),
            line={"dash": "dash" if figure == "span_f1" else "solid", "color": _COLOURS[index // 2 % len(_COLOURS)]},
            name=f"{name}, {figure.replace('_f1', ' F1')}",
        )
        for index, ((name, figure), sizes) in enumerate(points.items())
    ]
    ticks = sorted({row.size for row in rows if row.size})
    return _figure(traces, 360, {"type": "log", "title": "Training posts", "tickvals": ticks}) if traces else None


def published_grid(metric: str) -> go.Figure | None:
    rows = (row for row in published() if row["metric"] == metric)
    names = {"gpt-3.5": "GPT-3.5"}
    cells = {(names.get(r["method"]) or method_name(r["method"]), r["setting"]): float(r["value"]) for r in rows}
    return _grid(cells, ".0f" if metric == "TPs" else ".2f")
