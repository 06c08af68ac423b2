"""`sciviz-dash` serves the dashboard. `embed`, `compare` and `share` work without it."""

import argparse
import os
import sys
import time
import webbrowser
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

from sciviz_dash import __version__
from sciviz_dash.errors import UserError

_ON_A_CLUSTER = "pass over a large file on this Dask cluster"


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    commands = {"embed": _embed_parser, "compare": _compare_parser, "share": _share_parser}
    name = arguments.pop(0) if arguments and arguments[0] in commands else None
    options = (commands[name] if name else _serve_parser)().parse_args(arguments)
    try:
        for path in options.files:
            if not path.exists():
                raise UserError(f"There is no file or folder {path}.")
        if name:
            _run_without_browser(name, options)
        else:
            _serve(options)
    except (UserError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        return 1
    except MemoryError:
        print("Error: There is not enough memory. Use fewer cells or features.", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


def _serve_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "sciviz-dash",
        description="Explore single-cell data in the browser.",
        epilog="Without a browser: sciviz-dash embed, compare or share, each with --help",
    )
    add = parser.add_argument
    add("files", nargs="*", type=Path, metavar="FILE", help="data or a saved workspace to open")
    add("--port", type=int, help="default: 8050, or any free port")
    add("--host", default="127.0.0.1", help="any other address requires the printed token")
    add("--no-browser", action="store_true", help="do not open a browser")
    add(
        "--storage",
        type=Path,
        metavar="FOLDER",
        help="where work is saved (default: $SCIVIZ_STORAGE, or your user data folder)",
    )
    add("--library", type=Path, metavar="FOLDER", help="data that every browser may open in place")
    add("--quota", type=float, default=50, metavar="GB", help="disk for each browser (default 50)")
    add("--lessons", type=Path, action="append", default=[], metavar="FOLDER", help="more lessons")
    add("--scheduler", metavar="ADDRESS", help=f"{_ON_A_CLUSTER}, and auto-tune there")
    add("--version", action="version", version=__version__)
    return parser


def _embed_parser() -> argparse.ArgumentParser:
    from sciviz_dash.methods import catalogue

    methods = {key: entry for key, entry in catalogue.available().items() if entry.estimator}
    listing = [
        f"  {key:16}{' '.join(parameter.name for parameter in entry.parameters)}"
        for key, entry in methods.items()
    ]
    parser = argparse.ArgumentParser(
        "sciviz-dash embed",
        description="Embed a file with the dashboard's default steps.",
        epilog="\n".join(["methods and their parameters:", *listing]),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("--out", type=Path, required=True, help="OUT.csv or OUT.h5ad")
    _add_input_options(parser)
    add("--method", default="sspca", choices=methods, metavar="NAME", help="default: sspca")
    add("--as-published", action="store_true", help="start from each paper's own method")
    add("--similarity", type=Path, metavar="FILE", help="for --set kernel=precomputed")
    add("--dimensions", type=int, default=2, metavar="N")
    add("--seed", type=int, default=0, metavar="N")
    _add_settings(parser, "--set", "a parameter of the method, such as lam=0.1")
    return parser


def _compare_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "sciviz-dash compare",
        description="Compare conditions, with donors as the replicates, as the dashboard does.",
    )
    add = parser.add_argument
    add("--out", type=Path, required=True, metavar="FOLDER", help="for the tables and the report")
    _add_input_options(parser)
    for role in ("sample", "donor", "condition", "batch"):
        add(f"--{role}", metavar="COLUMN", help=f"the column of the {role} (default: recognised)")
    add("--conditions", nargs=2, metavar=("FIRST", "SECOND"), help="the two to compare")
    add("--test", choices=("any", "trend"), help="in place of two conditions, test them all")
    add("--allow-for", action="append", metavar="COLUMN", help="a covariate; may be repeated")
    add("--between", metavar="COLUMN", help="test whether the effect differs between its groups")
    add("--suggested-limits", action="store_true", help="leave out the cells that look poor")
    add("--remove-doublets", action="store_true", help="leave out those that look like two")
    add("--resolution", type=float, metavar="N", help="cluster the cells, in place of any labels")
    add("--markers", type=Path, metavar="FILE", help="name clusters from markers or a reference")
    return parser


def _share_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "sciviz-dash share",
        description="Write data or a saved workspace as one page that anyone can explore offline.",
    )
    add = parser.add_argument
    add("--out", type=Path, required=True, help="OUT.html")
    _add_input_options(parser)
    add("--column", action="append", metavar="NAME", help="to colour by (default: those in use)")
    add("--gene", action="append", default=[], metavar="NAME", help="besides the top genes")
    add("--no-compare", action="store_true", help="leave out the comparison of conditions")
    add("--cell-ids", action="store_true", help="include the cells' ids")
    add("--sample-names", action="store_true", help="name samples, donors and batches")
    return parser


def _add_input_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("files", nargs="+", type=Path, metavar="FILE", help="a file, a folder, or several")
    add("--sheet", type=Path, metavar="FILE", help="a table with a row for each sample")
    add("--label", metavar="COLUMN", help="the column of labels (default: guessed)")
    add("--label-table", type=Path, metavar="FILE", help="annotations to join by cell id")
    add("--scheduler", metavar="ADDRESS", help=_ON_A_CLUSTER)
    _add_settings(parser, "--step", "a preprocessing step, such as n_pcs=30 or kind=logged")
    _add_settings(parser, "--read", "a reading option, such as features_in=rows")


def _add_settings(parser: argparse.ArgumentParser, flag: str, meaning: str) -> None:
    parser.add_argument(
        flag, type=_setting, action="append", default=[], metavar="NAME=VALUE", help=meaning
    )


def _setting(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"“{text}” should be NAME=VALUE")
    return name, value


def _let_idle_threads_sleep() -> None:
    """BLAS and OpenMP threads spin while they wait, which starves a server's other jobs.

    Both read these settings once, so call this before NumPy is imported.
    """
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")


def _serve(options: argparse.Namespace) -> None:
    _let_idle_threads_sleep()
    from sciviz_dash.memory import share_freed_memory
    from sciviz_dash.session.launches import Launches, storage_folder

    share_freed_memory()
    launches = Launches(storage_folder(options.storage))
    while not launches.claim():
        if url := launches.address():
            ticket = f"#open={launches.ticket_for(options.files)}" if options.files else ""
            _hand_over(url + ticket, browser=not options.no_browser)
            return
        time.sleep(0.1)  # The other is still starting.

    from sciviz_dash.session.registry import Registry
    from sciviz_dash.web.serving import Dashboard

    if options.scheduler and not find_spec("distributed"):
        command = f'{sys.executable} -m pip install ".[dask]"'
        raise UserError(f"--scheduler needs Dask. In the checkout, run: {command}")
    for folder in options.lessons:
        if not folder.is_dir():
            raise UserError(f"There is no folder of lessons {folder}.")
    registry = Registry(
        options.storage,
        paths=options.files,
        library=options.library,
        quota=int(options.quota * 10**9),
        dask_address=options.scheduler,
        lesson_folders=options.lessons,
    )
    dashboard = Dashboard(registry, options.host, options.port)
    launches.announce(dashboard.url)
    print(f"SciViz Dash is running at {dashboard.url}", flush=True)
    print(f"Work is saved in {registry.options.folder}. Press Ctrl+C to stop.", file=sys.stderr)
    # A kernel thread that wants the GIL back would otherwise wait 5 ms behind each request.
    # Windows rounds less than 1 ms down to zero, and then spins.
    sys.setswitchinterval(0.001 if sys.platform == "win32" else 0.0005)
    registry.warm_up()
    dashboard.run(browser=not options.no_browser)


def _hand_over(url: str, *, browser: bool) -> None:
    print(f"SciViz Dash is already running at {url}")
    print("To change its options, stop it first. For a second one, choose another --storage.")
    if browser:
        webbrowser.open(url)


def _run_without_browser(name: str, options: argparse.Namespace) -> None:
    from tqdm import tqdm

    from sciviz_dash.api import batch

    with tqdm(total=1, bar_format="{desc:36.36} {bar} {elapsed}", leave=False, disable=None) as bar:

        def progress(fraction: float, message: str) -> None:
            bar.set_description_str(message)
            bar.update(fraction - bar.n)

        commands = {"embed": batch.embed, "compare": batch.compare, "share": batch.share}
        sentences = commands[name](options, progress)
    print(*sentences, sep="\n", file=sys.stderr)
