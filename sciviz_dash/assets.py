"""Where the page's script and style are."""

from pathlib import Path

_INSTALLED = Path(__file__).parent / "web" / "assets"
# A wheel carries them inside the package; a checkout has them at the top.
ASSETS = _INSTALLED if _INSTALLED.is_dir() else Path(__file__).parents[1] / "assets"
