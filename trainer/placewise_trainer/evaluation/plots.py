"""Plots of figures from 0 to 1, as inline SVG."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import cycle
from xml.etree.ElementTree import Element, SubElement

from placewise.terminal import VISIBLE
from placewise_trainer.evaluation.bootstrap import Interval

# Okabe and Ito's palette, which colour-blind readers can tell apart, and two greys.
_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442", "#555555", "#aaaaaa")
_GRID = "#d8dee4"
_TICKS = (0, 0.25, 0.5, 0.75, 1)
_WIDTH, _LEFT, _SPAN, _ROW = 960, 250, 400, 16  # pixels
_LONGEST_LABEL = 38


@dataclass(frozen=True)
class Bars:
    title: str
    groups: Mapping[str, Mapping[str, float | Interval | None]]  # by group, then by series

    def svg(self) -> Element:
        svg, y = Element("svg"), _ROW
        colours = _legend(svg, (name for group in self.groups.values() for name in group))
        for label, group in self.groups.items():
            _label(svg, _LEFT - 8, y + 12, label, "end")
            for name, value in group.items():
                if value is not None:
                    mean, low, high = value if isinstance(value, Interval) else (value, value, value)
                    _add(svg, "rect", x=_LEFT, y=y + 1, width=_SPAN * max(mean, 0), height=_ROW - 2, fill=colours[name])
                    _add(svg, "path", d=f"M{_x(low):.1f} {y + _ROW / 2}H{_x(high):.1f}", stroke="black")
                    _label(svg, _x(high) + 4, y + 12, f"{mean:.3f}", "start")
                y += _ROW
            y += _ROW // 2
        return _framed(svg, self.title, max(y, _ROW * (len(colours) + 1)), "")


@dataclass(frozen=True)
class Lines:
    title: str
    x_label: str
    y_label: str
    series: Mapping[str, Sequence[tuple[float, float]]]

    def svg(self) -> Element:
        svg, bottom = Element("svg"), _ROW + _SPAN
        for tick in _TICKS:
            _add(svg, "path", d=f"M{_LEFT} {bottom - _SPAN * tick}h{_SPAN}", stroke=_GRID)
            _label(svg, _LEFT - 8, bottom - _SPAN * tick + 4, f"{tick:g}", "end")
        _label(svg, _LEFT - 48, bottom - _SPAN / 2 + 4, self.y_label, "end")
        for name, colour in _legend(svg, self.series).items():
            points = [(round(_x(x), 1), round(bottom - _SPAN * y, 1)) for x, y in self.series[name]]
            _add(svg, "polyline", points=" ".join(f"{x},{y}" for x, y in points), fill="none", stroke=colour)
            for x, y in points:
                _add(svg, "circle", cx=x, cy=y, r=3, fill=colour)
        return _framed(svg, self.title, bottom, self.x_label)


def _legend(svg: Element, names: Iterable[str]) -> dict[str, str]:
    colours = dict(zip(dict.fromkeys(names), cycle(_COLOURS)))
    for row, (name, colour) in enumerate(colours.items(), start=1):
        _add(svg, "rect", x=_x(1) + 56, y=_ROW * row + 2, width=10, height=10, fill=colour)
        _label(svg, _x(1) + 72, _ROW * row + 11, name, "start")
    return colours


def _framed(svg: Element, title: str, bottom: float, x_label: str) -> Element:
    grid = Element("g")
    for tick in _TICKS:
        _add(grid, "path", d=f"M{_x(tick)} {_ROW}V{bottom}", stroke=_GRID)
        _label(grid, _x(tick), bottom + _ROW, f"{tick:g}", "middle")
    _label(grid, _x(0.5), bottom + 2 * _ROW, x_label, "middle")
    svg.insert(0, grid)  # behind the data
    svg.attrib |= {"viewBox": f"0 0 {_WIDTH} {bottom + 2.5 * _ROW}", "width": str(_WIDTH), "role": "img"}
    svg.set("aria-label", title.translate(VISIBLE))
    return svg


def _x(value: float) -> float:
    return _LEFT + _SPAN * value


def _label(parent: Element, x: float, y: float, text: str, anchor: str) -> None:
    short = text if len(text) <= _LONGEST_LABEL else f"…{text[1 - _LONGEST_LABEL :]}"
    _add(parent, "text", x=x, y=y, **{"text-anchor": anchor}).text = short.translate(VISIBLE)


def _add(parent: Element, tag: str, **attributes: str | float) -> Element:
    texts = {name: value if isinstance(value, str) else f"{value:g}" for name, value in attributes.items()}
    return SubElement(parent, tag, texts)
