"""What a figure must be like to go into a paper unscaled."""

import io
import re
from itertools import combinations

import matplotlib as mpl

from shuffled_sgd.paper.report.style import figure_style
from shuffled_sgd.paper.report.ticks import set_ticks


def _tick_labels(axis):
    low, high = sorted(axis.get_view_interval())
    slack = 1e-10 * abs(high - low) * (axis.get_scale() == "linear")
    pairs = zip(axis.get_majorticklocs(), axis.get_majorticklabels(), strict=True)
    return [label for at, label in pairs if low - slack <= at <= high + slack and label.get_text()]


def _type_sizes(figure):
    """As the PDF sets them, so that sub- and superscripts count."""
    with mpl.rc_context({"pdf.compression": 0}):
        figure.savefig(pdf := io.BytesIO(), format="pdf")
    return [float(size) for size in re.findall(rb"/F\d+\s+([\d.]+)\s+Tf", pdf.getvalue())]


def assert_printable(figure, width, named_rows=False):
    """With `named_rows`, the y axis lists names, of which there may be fewer than three."""
    with figure_style():
        set_ticks(figure)
        figure.draw_without_rendering()
        assert figure.get_figwidth() == width

        boxes = [part.get_tightbbox() for part in [*figure.axes, *figure.legends]]
        page = figure.bbox.padded(1)
        assert all(page.contains(*box.p0) and page.contains(*box.p1) for box in boxes)
        assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))

        for axes in figure.axes:
            for axis in [axes.xaxis] if named_rows else [axes.xaxis, axes.yaxis]:
                labels = _tick_labels(axis)
                assert len({label.get_text() for label in labels}) == len(labels) >= 3
                places = [label.get_window_extent().padded(-0.5) for label in labels]
                assert not any(a.overlaps(b) for a, b in combinations(places, 2)), labels
                assert not any(label.get_text().endswith("e0") for label in labels)
        assert min(_type_sizes(figure)) >= 7
