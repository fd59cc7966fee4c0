"""Makes the manual's pictures from the folder in which its guide ran, for `make pictures`."""

import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import typer
from PIL import Image

WIDTH = 900  # About that of a page of text.
REPORT_HEIGHT = 455  # Its verdict, down to the next section.


def shrink(source: Path, target: Path) -> None:
    picture = Image.open(source).convert("RGB")
    picture.thumbnail((WIDTH, picture.height), Image.Resampling.LANCZOS)
    picture.quantize(method=Image.Quantize.FASTOCTREE).save(target, optimize=True)
    print(f"Wrote {target}")


def photograph(page: Path, target: Path) -> None:
    """The top of the page, as a browser shows it. As root, Chromium cannot use its sandbox."""
    with TemporaryDirectory() as folder:
        shot = Path(folder) / "page.png"
        flags = ["--headless", "--no-sandbox", "--hide-scrollbars", f"--user-data-dir={folder}"]
        flags += ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
        flags += [f"--window-size={WIDTH},{REPORT_HEIGHT}", f"--screenshot={shot}"]
        subprocess.run(["chromium", *flags, page.resolve().as_uri()], check=True, timeout=300)
        shrink(shot, target)


def main(run: Path, docs: Path) -> None:
    (links,) = run.glob("screen/figures/probe-links-*.png")
    (soak,) = run.glob("trial/figures/soak*.png")
    shrink(links, docs / "links.png")
    shrink(soak, docs / "soak.png")
    photograph(run / "screen/report.html", docs / "report.png")


if __name__ == "__main__":
    typer.run(main)
