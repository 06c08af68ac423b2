"""Check that the requirements resolve to wheels wherever SciViz Dash says that it runs.

    .venv/bin/python -m scripts.check_platforms [REQUIREMENTS]

uv does the resolving, because pip reads environment markers as they are on this machine.
"""

import ast
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from uv import find_uv_bin

from start import INTEL_MAC_VERSIONS, ROOT, VERSIONS

OLDEST_MACOS = "13.0"
PLATFORMS = {
    "x86_64-pc-windows-msvc": VERSIONS,
    "aarch64-apple-darwin": VERSIONS,
    "x86_64-apple-darwin": INTEL_MAC_VERSIONS,
    "x86_64-manylinux_2_28": VERSIONS,
}
# Pure Python, so installing it from source needs no compiler.
PURE_SOURCE = "flowio"
_UV = find_uv_bin()
# uv does not read pip's settings.
_PIP_SETTINGS = {"index-url": "UV_DEFAULT_INDEX", "cert": "SSL_CERT_FILE"}


def main(files: list[Path]) -> int:
    environment = {**os.environ, **settings_of_pip(), "MACOSX_DEPLOYMENT_TARGET": OLDEST_MACOS}
    targets = [(name, version) for name, versions in PLATFORMS.items() for version in versions]
    with ThreadPoolExecutor(len(targets)) as pool:
        problems = list(pool.map(lambda target: problem(files, *target, environment), targets))
    for (platform, version), found in zip(targets, problems, strict=True):
        print(f"{platform}, Python {version}: {found or 'resolves'}")
    return int(any(problems))


def problem(files: list[Path], platform: str, version: str, environment: dict[str, str]) -> str:
    """Why the files cannot all be satisfied there without a compiler, or "" if they can."""
    command = [_UV, "pip", "compile", "--quiet", "--no-config", *files]
    command += ["--python", sys.executable, "--only-binary", ":all:", "--no-binary", PURE_SOURCE]
    command += ["--python-platform", platform, "--python-version", version]
    result = subprocess.run(command, env=environment, capture_output=True, encoding="utf-8")
    return f"FAILS\n{result.stderr}" if result.returncode else ""


def settings_of_pip() -> dict[str, str]:
    """The index and the certificates that pip is set to use, as uv's variables."""
    command = [sys.executable, "-m", "pip", "config", "list"]
    lines = subprocess.check_output(command, text=True).splitlines()
    settings = dict(line.split("=", 1) for line in lines)
    return {
        variable: ast.literal_eval(settings[f"{section}.{name}"])
        for section in ("global", "install", ":env:")  # each overrides those before
        for name, variable in _PIP_SETTINGS.items()
        if f"{section}.{name}" in settings
    }


if __name__ == "__main__":
    # Together, so that the pinned versions must also lie within the package's own ranges.
    own = [ROOT / "requirements.txt", ROOT / "pyproject.toml"]
    sys.exit(main([Path(name) for name in sys.argv[1:]] or own))
