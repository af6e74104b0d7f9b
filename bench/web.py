"""The page in headless Chromium with no GPU, on a vault and on one ten times its size."""

import random
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from bench.harness import OUR_BIN, environment, measure, print_table, scratch

SIZES = (500, 5000)
_FOLDERS = 12
_RUNS_A_NOTE = 20
_OFFLINE = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]
_PAN = """async () => {
    const canvas = document.querySelector("canvas"), times = [];
    for (let step = 0; step <= 60; step++) {
        const key = step % 2 ? "ArrowLeft" : "ArrowRight";
        canvas.dispatchEvent(new KeyboardEvent("keydown", { key }));
        times.push(await new Promise(requestAnimationFrame));
    }
    return times.slice(1).map((time, index) => time - times[index]);
}"""


def write_notes(folder: Path, count: int) -> None:
    """Three links each, mostly within a folder and more often to notes that are linked already."""
    chance = random.Random(0)
    linked = [[area] for area in range(_FOLDERS)]
    for number in range(count):
        area = number % _FOLDERS
        areas = [area if chance.random() < 0.95 else chance.randrange(_FOLDERS) for _ in range(3)]
        targets = [chance.choice(linked[chosen]) for chosen in areas]
        linked[area] += [number, number, *(t for t in targets if t % _FOLDERS == area)]
        file = folder / f"area-{area}" / f"note-{number}.md"
        file.parent.mkdir(parents=True, exist_ok=True)
        links = ", ".join(f"[[note-{target}]]" for target in targets)
        file.write_text(f"# Note {number}\n\nSubject s{number}x. See {links}.\n")


def write_history(file: Path, count: int) -> None:
    """Runs at even steps over three years."""
    step = 3 * 365 * 86_400 // count
    lines = (f": {1_700_000_000 + run * step}:0;make t{run % 3000}\n" for run in range(count))
    file.write_text("".join(lines))


def milliseconds(page: Page, action: Callable[[], object], until: str) -> float:
    started = time.perf_counter()
    action()
    page.wait_for_selector(until, timeout=300_000)
    return 1000 * (time.perf_counter() - started)


def timings(page: Page, address: str) -> dict[str, float]:
    key = page.keyboard.press
    found = {"Load the page": milliseconds(page, lambda: page.goto(address), ".totals")}
    found["Show a search"] = milliseconds(page, lambda: page.fill("#query", "s77x"), ".hit mark")
    key("Escape")
    found["Show the timeline"] = milliseconds(page, lambda: key("r"), ".run")
    found["Explain a command"] = milliseconds(page, lambda: key("e"), ".explanation")
    found["Settle the graph"] = milliseconds(page, lambda: key("g"), "canvas[aria-busy=false]")
    found["A frame while panning"] = statistics.median(page.evaluate(_PAN))
    page.fill(".finder input", "note 77")
    found["Open a note beside it"] = milliseconds(page, lambda: key("Enter"), ".beside h1")
    return found


def main() -> None:
    browser = shutil.which("chromium") or sys.exit("This benchmark needs chromium on PATH.")
    results = []
    with scratch() as folder, sync_playwright() as driver:
        chromium = driver.chromium.launch(executable_path=browser, args=_OFFLINE)
        for size in SIZES:
            write_notes(folder / f"notes-{size}", size)
            env = environment(folder / f"home-{size}")
            measure([OUR_BIN / "vault", "index", folder / f"notes-{size}"], env)
            history = folder / f"history-{size}"
            write_history(history, size * _RUNS_A_NOTE)
            measure([OUR_BIN / "vault", "history", "index", history], env)
            command = [str(OUR_BIN / "vault"), "web", "--port", "0"]
            with subprocess.Popen(command, env=env, stderr=subprocess.PIPE, text=True) as server:
                try:
                    assert server.stderr
                    address = server.stderr.readline().split()[-1]
                    with chromium.new_page() as page:
                        results.append(timings(page, address))
                finally:
                    server.terminate()
    small, large = results
    print_table(
        ["Milliseconds", *(f"{size:,} notes" for size in SIZES), "Ratio"],
        [[name, round(ms), round(large[name]), large[name] / ms] for name, ms in small.items()],
    )


if __name__ == "__main__":
    main()
