"""`concave-explorer` serves the app, and `concave-explorer fit` fits a file."""

import sys
from io import TextIOWrapper
from typing import cast

_USAGE = """\
usage: concave-explorer [STREAMLIT OPTIONS]   serve the app, as in: concave-explorer --server.port 9000
       concave-explorer fit FILE [OPTIONS]    fit a density to a table; see: concave-explorer fit --help

`streamlit run --help` lists the server's options."""


def main(arguments: list[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    # Escape the characters that the output's encoding lacks, as Python does on stderr.
    cast(TextIOWrapper, sys.stdout).reconfigure(errors="backslashreplace")
    arguments = sys.argv[1:] if arguments is None else arguments
    # The imports are lazy, so that `fit` never loads Streamlit.
    if arguments[:1] == ["fit"]:
        from explorer.cli.fit import run_fit_command

        return run_fit_command(arguments[1:])
    if arguments[:1] in (["-h"], ["--help"]):
        print(_USAGE)
        return 0
    if arguments and not arguments[0].startswith("-"):
        print(f"concave-explorer: there is no command {arguments[0]!r}.\n\n{_USAGE}", file=sys.stderr)
        return 2
    from explorer.ui.server import run_server

    run_server(arguments)
    return 0
