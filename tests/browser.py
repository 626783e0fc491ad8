"""Uses itstrack's pages in headless Chromium, as a reader would.

    browser.py look PAGE...     prints each page's text, and that of each chart, as JSON
    browser.py use PAGE         also works the event display, and saves pictures
    browser.py read PAGE        also points at a chart, opens its values and saves it
    browser.py aim PAGE         also points at the largest vertex, and zooms with the buttons
    browser.py tap PAGE         also taps a track on a phone, and then gets rid of its tooltip
    browser.py time PAGE        prints how long the frames of a pan take, in the busiest readout frame

It fails on any console error and on any request but for the page. Needs `pip install playwright`, and
Chromium on the PATH or in CHROMIUM.
"""

import json
import os
import shutil
import statistics
import sys
from itertools import pairwise
from pathlib import Path
from xml.etree import ElementTree

from playwright.sync_api import Locator, Page, sync_playwright

SVG = "{http://www.w3.org/2000/svg}"

# Where the axes of the xy view put the outermost cluster of the stiffest track.
A_TRACKS_PLACE = """() => {
  const { frames: all } = JSON.parse(document.getElementById("data").textContent).display;
  const frame = all[document.getElementById("rof").value];
  const track = frame.tracks.reduce((best, each) => (each.pt > best.pt ? each : best));
  const index = track.clusters.at(-1);
  const ticks = (axis, key) => [...document.querySelectorAll(`#view-xy .${axis}.axis .tick`)].map((tick) => [
    Number(tick.textContent.replace("\\u2212", "-")), tick.querySelector("line").getBoundingClientRect()[key]]);
  const place = ([[a, from], [b, to]], cm) => from + ((cm - a) / (b - a)) * (to - from);
  const [x, y] = frame.positions.slice(3 * index).map((microns) => microns / 1e4);
  return { row: track.row, x: place(ticks("x", "x"), x), y: place(ticks("y", "y"), y) };
}"""

# Where the vertex with the most tracks is drawn in a view, on the screen and as shares of the view's window.
LARGEST_VERTEX = """(view) => {
  const found = [...document.querySelectorAll(`${view} .vertices path`)].filter(
    (path) => path.__data__.name !== "Missed collision");
  const path = found.reduce((best, each) => (each.__data__.size >= best.__data__.size ? each : best));
  const { e: x, f: y } = path.getScreenCTM();
  const box = document.querySelector(`${view} .surface`).getBoundingClientRect();
  return { x, y, shares: [(x - box.x) / box.width, (y - box.y) / box.height] };
}"""

CHARTS = """(all) => Object.fromEntries(all.map((svg) => [
  svg.ariaLabel, [...svg.querySelectorAll("text")].map((text) => text.textContent)]))"""

RECORD_FRAMES = """() => {
  window.frameTimes = [];
  const note = (time) => { window.frameTimes.push(time); requestAnimationFrame(note); };
  requestAnimationFrame(note);
}"""


def settle(page: Page) -> None:
    page.wait_for_selector("#view-rz canvas")
    page.wait_for_selector("[aria-busy=true]", state="detached")


def centre(page: Page) -> tuple[float, float]:
    surface = page.locator("#view-xy .surface")
    surface.scroll_into_view_if_needed()
    box = surface.bounding_box()
    assert box
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def save(page: Page, figure: Locator) -> dict[str, object]:
    with page.expect_download() as download:
        figure.get_by_text("Save SVG").click()
    picture = ElementTree.parse(download.value.path()).getroot()
    return {
        "name": download.value.suggested_filename,
        "paths": len(picture.findall(f".//{SVG}path")),
        "text": " ".join("".join(text.itertext()) for text in picture.iter(f"{SVG}text")),
    }


def use(page: Page) -> dict[str, object]:
    def state() -> dict[str, object]:
        settle(page)
        return {
            "title": page.locator("#view-xy .title").text_content(),
            "ticks": page.locator("#view-xy .x.axis .tick").all_text_contents(),
            "canvas": hash(page.evaluate("document.querySelector('#view-xy canvas').toDataURL()")),
        }

    seen: dict[str, object] = {"opened": state()}
    page.select_option("#rof", "1")
    seen["changed"] = state()
    centre(page)
    track = page.evaluate(A_TRACKS_PLACE)
    page.mouse.move(track["x"], track["y"])
    seen["hovered"] = {"row": track["row"], "tooltip": page.locator(".tooltip").inner_text()}
    seen["saved_view"] = save(page, page.locator("#view-xy"))
    x, y = centre(page)
    page.mouse.move(x, y)
    page.mouse.wheel(0, -1500)
    page.wait_for_selector("[aria-busy=true]")
    seen["zoomed"] = state()
    page.mouse.down()
    page.mouse.move(x + 150, y + 40, steps=5)
    page.mouse.up()
    seen["panned"] = state()
    seen["saved_chart"] = save(page, page.locator(".charts figure").first)
    return seen


def read(page: Page) -> dict[str, object]:
    """Each chart's table of values, and what the chart of the clusters per track tells and saves."""
    page.get_by_text("Values", exact=True).evaluate_all("all => all.forEach((button) => button.click())")
    tables = page.locator(".charts figure").evaluate_all(
        """(all) => Object.fromEntries(all.map((figure) => [figure.firstChild.ariaLabel,
          figure.querySelector("table").innerText.trimEnd().split("\\n").map((row) => row.split("\\t"))]))"""
    )
    figure = page.locator(".charts figure", has=page.get_by_label("Clusters per track"))
    figure.locator("svg").first.hover(position={"x": 400, "y": 150})
    return {"values": tables, "tooltip": page.locator(".tooltip").inner_text(), "saved": save(page, figure)}


def aim(page: Page) -> dict[str, object]:
    settle(page)
    centre(page)
    vertex = page.evaluate(LARGEST_VERTEX, "#view-xy")
    page.mouse.move(vertex["x"], vertex["y"])
    seen: dict[str, object] = {"tooltip": page.locator(".tooltip").inner_text()}
    for name, clicks in [("Reset", 1), ("+", 5), ("Inner layers", 1)]:
        for _ in range(clicks):
            page.locator("#view-rz").get_by_text(name, exact=True).click()
        seen[name] = page.evaluate(LARGEST_VERTEX, "#view-rz")["shares"]
    return seen


def tap(page: Page) -> dict[str, object]:
    """Whether the tooltip shows after a tap on a track, and after each way to get rid of it."""
    settle(page)
    tooltip, seen = page.locator(".tooltip"), {}
    ways = {
        "itself": tooltip.tap,
        "elsewhere": page.locator("#event-display h2").tap,
        "escape": lambda: page.keyboard.press("Escape"),
    }
    for name, dismiss in ways.items():
        centre(page)
        track = page.evaluate(A_TRACKS_PLACE)
        page.touchscreen.tap(track["x"], track["y"])
        tooltip.wait_for()
        before = tooltip.inner_text()
        dismiss()
        # Longer than a double tap, which would zoom.
        page.wait_for_timeout(600)
        seen[name] = [before.startswith("Track"), tooltip.is_visible()]
    return seen | {"overflow": page.evaluate("document.documentElement.scrollWidth - innerWidth")}


def time_pan(page: Page) -> dict[str, object]:
    options = page.locator("#rof option").all_text_contents()
    busiest = max(options, key=lambda text: int(text.split()[-2].replace(",", "")))
    page.select_option("#rof", label=busiest)
    settle(page)
    x, y = centre(page)
    page.mouse.move(x, y)
    page.mouse.down()
    page.evaluate(RECORD_FRAMES)
    for dx, dy in [(120, 0), (0, 120), (-120, 0), (0, -120), (0, 0)]:
        page.mouse.move(x + dx, y + dy, steps=40)
        # A rest starts a redraw, which must not hold up the pan either.
        page.wait_for_timeout(250)
    page.mouse.up()
    times = page.evaluate("window.frameTimes")
    steps = sorted(later - earlier for earlier, later in pairwise(times))
    median, high = statistics.median(steps), steps[len(steps) * 95 // 100]
    return {"rof": busiest, "frames": len(steps), "median_ms": median, "p95_ms": high, "longest_ms": steps[-1]}


def main() -> None:
    action, *paths = sys.argv[1:]
    chromium = os.environ.get("CHROMIUM") or shutil.which("chromium") or sys.exit("there is no chromium on the PATH")
    addresses = [Path(path).resolve().as_uri() for path in paths]
    faults: list[str] = []
    answers = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu", "--disable-quic"])
        phone = action == "tap"
        screen = {"width": 390, "height": 800} if phone else {"width": 1400, "height": 900}
        page = browser.new_page(viewport=screen, has_touch=phone, is_mobile=phone)
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("request", lambda request: None if request.url in addresses else faults.append(request.url))
        for address in addresses:
            page.goto(address)
            if action == "time":
                answers.append(time_pan(page))
                continue
            answer = {
                "text": page.locator("body").inner_text(),
                "charts": page.locator(".charts figure > svg").evaluate_all(CHARTS),
                "scripts": page.locator("script").count(),
            }
            answers.append(
                answer | {"look": lambda _: {}, "use": use, "read": read, "aim": aim, "tap": tap}[action](page)
            )
    if faults:
        sys.exit("\n".join(faults))
    print(json.dumps(answers))


if __name__ == "__main__":
    main()
