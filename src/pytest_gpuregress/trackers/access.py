"""Which kind of tracker a server is, and which token is its own."""

import os
import re
from collections.abc import Sequence

from pytest_gpuregress.errors import bad
from pytest_gpuregress.trackers.client import MAX_WAIT, Client, Refused, Unavailable
from pytest_gpuregress.trackers.tracker import Gitea, GitHub, Tracker

GITHUB = "https://github.com"
GITHUB_WRITE_GAP = 1  # seconds, as GitHub asks


def connect(server: str, authors: Sequence[str], *, is_patient: bool = True) -> Tracker:
    token, max_wait = token_for(server), MAX_WAIT if is_patient else 0
    if server == GITHUB or server.endswith(".ghe.com"):
        api = server.replace("://", "://api.")
    elif _is_gitea(gitea := Client(f"{server}/api/v1", token, max_wait=max_wait)):
        return Gitea(gitea, authors, has_token=bool(token))
    else:
        api = f"{server}/api/v3"
    return GitHub(Client(api, token, write_gap=GITHUB_WRITE_GAP, max_wait=max_wait), authors, has_token=bool(token))


def token_variables(server: str) -> list[str]:
    host = server.partition("://")[2].partition("/")[0]
    own = "GPUREGRESS_TOKEN_" + re.sub(r"[.:]", "_", host.replace("-", "__")).upper()
    # A workflow's token is for the server that runs the workflow, which need not be github.com.
    is_home = server == os.environ.get("GITHUB_SERVER_URL", GITHUB).rstrip("/").lower()
    return [own, "GITHUB_TOKEN", "GH_TOKEN"] if is_home else [own]


def token_for(server: str) -> str | None:
    for name in token_variables(server):
        if token := os.environ.get(name, "").strip():
            if not re.fullmatch(r"[!-~]+", token):
                raise bad(f"{name} holds a space or a character that no token has", "Copy it again.")
            return token
    return None


def _is_gitea(client: Client) -> bool:
    try:
        return "version" in client.get("version")
    except (Refused, TypeError) as error:
        if isinstance(error, Unavailable):
            raise
        return False
