"""Reads the page of `perdure report` without a browser."""

import base64
import html
import io
import re

import numpy as np
from PIL import Image
from support.engine import perdure

CANVAS = 2000  # a plot's curves run from 0 to this, from the left and from the top
BLUE, ORANGE = (0x00, 0x72, 0xB2), (0xE6, 0x9F, 0x00)


def report(directory, *arguments):
    perdure("report", directory, *arguments)
    return (directory / "report.html").read_text()


def text_of(markup):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", markup)).split())


def part(page, name):
    """A section or the list of notes, by its id; empty if the page has none."""
    found = re.search(rf'<(section|ul) id="{name}">(.*?)</\1>', page, re.DOTALL)
    return found[2] if found else ""


def rows_of(markup):
    """The cells' texts, for each row of its tables' bodies."""
    rows = re.findall(r"<tr>(<td.*?)(?=<tr>|</tbody>)", markup, re.DOTALL)
    return [[text_of(cell) for cell in re.split(r"<td[^>]*>", row)[1:]] for row in rows]


def plot(markup, title):
    """The first plot whose title, without its unit, is this."""
    figures = re.findall(r'<figure class="plot"><figcaption>(.*?)</figure>', markup, re.DOTALL)
    return next(figure for figure in figures if text_of(figure.split("<")[0]) == title)


def ticks(figure, axis):
    """The labels of an axis, with their places from 0 to 1."""
    found = re.findall(
        rf'<text class="{axis}" [^>]*?\b{axis}="([-\d.]+)%"[^>]*? dy="(?:4|15)">([^<]*)', figure
    )
    return {label: float(place) / 100 for place, label in found}


def number(label):
    label = re.sub(r"(?:×|^(?=1))10(?=[⁻⁰¹²³⁴⁵⁶⁷⁸⁹])", lambda m: "e" if "×" in m[0] else "1e", label)
    return float(
        label.translate(str.maketrans("−⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "--0123456789")).replace("k", "e3").replace("M", "e6")
    )


def strokes(figure, kind, log=""):
    """Each unbroken stroke of a class as rows of x and y, read off the axes as a reader would."""

    def read(axis, places):
        labels = ticks(figure, axis)
        values = np.array([number(label) for label in labels])
        line = np.polyfit(list(labels.values()), np.log(values) if axis in log else values, 1)
        return np.exp(np.polyval(line, places)) if axis in log else np.polyval(line, places)

    paths = "".join(re.findall(rf'<path class="{kind}" [^>]*? d="([^"]*)"', figure))
    pieces = [
        np.array(re.findall(r"(-?\d+),(-?\d+)", piece), float) / CANVAS for piece in paths.split("M")[1:]
    ]
    return [np.column_stack([read("x", piece[:, 0]), read("y", piece[:, 1])]) for piece in pieces]


def pixels(png_in_base64):
    return np.asarray(Image.open(io.BytesIO(base64.b64decode(png_in_base64))).convert("RGBA")).astype(float)


def picture(page):
    return pixels(re.search(r'src="data:image/png;base64,([^"]*)"', page)[1])


def shades_of(image, colour):
    """Where the image has this hue, however dark or pale."""
    tint, wanted = (
        image[..., :3] - image[..., :3].mean(axis=-1, keepdims=True),
        np.subtract(colour, np.mean(colour)),
    )
    strength = np.linalg.norm(tint, axis=-1)
    return (strength > 22) & (tint @ wanted > 0.98 * strength * np.linalg.norm(wanted))


def write_table(path, **columns):
    path.parent.mkdir(exist_ok=True)
    rows = zip(*(np.asarray(column).tolist() for column in columns.values()), strict=True)
    path.write_text("".join(",".join(map(str, row)) + "\n" for row in (columns, *rows)))
