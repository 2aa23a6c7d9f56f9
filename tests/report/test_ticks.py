from matplotlib.figure import Figure

from shuffled_sgd.paper.report.ticks import set_ticks


def test_each_axis_takes_decimals_where_they_are_short():
    axes = Figure().add_subplot(xscale="log", yscale="log", xlim=(5e-9, 2), ylim=(0.2, 5))
    set_ticks(axes.figure)
    x, y = ([text.get_text() for text in a.get_ticklabels()] for a in (axes.xaxis, axes.yaxis))
    assert y == ["0.3", "1", "3"]
    assert x == ["1e\N{MINUS SIGN}6", "1e\N{MINUS SIGN}3", "1"]
