"""Set up SciViz Dash in .venv beside this file, the first time, and then run it.

    python start.py [ARGUMENTS]       the dashboard, or `embed`; --help lists the arguments
    python start.py SCRIPT.py         a script that imports sciviz_dash, such as an exported one
    python start.py --install [FILE]  only set up, from requirements.txt or the file named

This runs on whatever Python a computer came with, so it keeps to Python 3.8's standard library.
"""

from __future__ import annotations

import os
import signal
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
WINDOWS = sys.platform == "win32"
PROGRAMS = ENVIRONMENT / ("Scripts" if WINDOWS else "bin")
PYTHON = PROGRAMS / ("python.exe" if WINDOWS else "python")

# Those for which every requirement has a wheel, oldest first.
VERSIONS = ("3.11", "3.12", "3.13", "3.14")
INTEL_MAC_VERSIONS = VERSIONS[:-1]

_DESCRIBE = """
import platform, sys
print("%d.%d" % sys.version_info[:2], sys.platform, platform.machine(), sys.maxsize > 2**32)
"""
# The path is relative, so the name of the checkout's folder never has to be decoded.
_LINK_CHECKOUT = """
import os, pathlib, sys, sysconfig
packages = pathlib.Path(sysconfig.get_path("purelib"))
checkout = os.path.relpath(os.path.dirname(sys.prefix), packages)
(packages / "sciviz-dash.pth").write_text(checkout + "\\n")
"""


def main(arguments: list[str]) -> int:
    first = arguments[0] if arguments else ""
    if first == "--install":
        install(*arguments[1:2])
        return 0
    install()
    program = [] if first.endswith(".py") else [str(ROOT / "app.py")]
    return hand_over([str(PYTHON), *program, *arguments])


def install(requirements: str = "requirements.txt") -> None:
    """Make the environment and fill it, unless that is already done."""
    wanted = b"".join(path.read_bytes() for path in sorted(ROOT.glob("requirements*.txt")))
    stamp = ENVIRONMENT / f"installed-{requirements}"
    if PYTHON.exists() and stamp.exists() and stamp.read_bytes() == wanted:
        return
    # An attempt that was cut short can leave a Python without pip.
    if not (PYTHON.exists() and any(PROGRAMS.glob("pip*"))):
        step("make .venv", [*suitable_python(), "-m", "venv", "--clear", str(ENVIRONMENT)])
    print(f"Installing {requirements} into .venv. This takes a few minutes, once.", file=sys.stderr)
    pip = [str(PYTHON), "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    step("install the requirements", [*pip, "--prefer-binary", "-r", requirements])
    step("add SciViz Dash to .venv", [str(PYTHON), "-c", _LINK_CHECKOUT])
    step("compile the methods", [str(PYTHON), "scripts/compile_kernels.py"])
    stamp.write_bytes(wanted)


def step(purpose: str, command: list[str]) -> None:
    if subprocess.call(command, cwd=ROOT) != 0:
        sys.exit(f"Could not {purpose}. Put right what is reported above, then run this again.")


def suitable_python() -> list[str]:
    """The command for this Python if it will do, or else for the newest installed one that will."""
    others = [["py", f"-{version}"] if WINDOWS else [f"python{version}"] for version in VERSIONS]
    for command in [[sys.executable], *reversed(others)]:
        try:
            described = subprocess.run([*command, "-c", _DESCRIBE], capture_output=True)
        except OSError:
            continue
        if described.returncode == 0 and is_supported(*described.stdout.decode().split()[-4:]):
            return command
    sys.exit(
        f"SciViz Dash needs a 64-bit Python from {VERSIONS[0]} to {VERSIONS[-1]} (on an Intel Mac, "
        f"to {INTEL_MAC_VERSIONS[-1]}). Install Python {INTEL_MAC_VERSIONS[-1]} from python.org, "
        "then run this again. It can sit beside the Python that you have."
    )


def is_supported(version: str, system: str, processor: str, is_64_bit: str) -> bool:
    intel_mac = (system, processor) == ("darwin", "x86_64")
    return is_64_bit == "True" and version in (INTEL_MAC_VERSIONS if intel_mac else VERSIONS)


def hand_over(command: list[str]) -> int:
    """Become the command. Windows cannot, so there this waits and leaves Ctrl+C to the command."""
    if not WINDOWS:
        os.execv(command[0], command)
    signal.signal(signal.SIGINT, lambda *_: None)
    return subprocess.call(command)


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
