"""Recognises the files in which people keep keys and tokens."""

import os
import re
from pathlib import Path

_PLACEHOLDER = r"(?:example|sample|template|dist)"
_ENV_FILE = re.compile(rf"(?!.*\b{_PLACEHOLDER}\b)(?:\.env(?:[._-].*)?|.+\.env)")
_OTHER_FILES = re.compile(
    r"""(?x)(?:.*/)?(?:
        \.envrc(?:\.(?!example|sample|template|dist)\w+)? | \.dev\.vars
        | \.npmrc | \.pypirc | [._]netrc | \.git-credentials | \.pgpass | \.my\.cnf
        | \.s3cfg | \.boto | \.vault-token | \.htpasswd | \.ssh | \.aws | \.gnupg | \.kube/config
        | \.docker/config\.json | \.claude/settings\.local\.json | \.codex/auth\.json | \.streamlit/secrets\.toml
        | id_(?:rsa|dsa|ecdsa|ed25519) | \.?credentials\.json | client_secret[^/]*\.json
        | \.yarnrc\.yml | (?:token|secrets)\.json | \.(?:cargo|gem)/credentials(?:\.toml)? | gh/hosts\.yml
        | \.git/config\.worktree | service[-_]account[^/]*\.json | [^/]+\.(?:p12|pfx)
    )"""
)
_GIT_SETTINGS = re.compile(
    r"(?:core|extensions|branch|init|pull|push|merge)\.\w+|user\.(?:name|email)"
    r"|(?:remote|submodule)\.(?:url|pushurl|fetch|active)"
)
"""The settings of a repository that hold no secret, once their URLs have lost any password."""


def is_env_file(name: str) -> bool:
    """Whether a file's name is `.env`, `.env.local`, `prod.env` or the like. `.env.example` is not one."""
    return "env" in name and _ENV_FILE.fullmatch(name) is not None


def is_credential(path: str) -> bool:
    """Whether a file or folder is one of the usual places for a key."""
    *parents, name = path.rsplit(os.sep, 2)[-2:]
    if is_env_file(name) or _OTHER_FILES.fullmatch("/".join([*parents, name])):
        return True
    if name.endswith((".pem", ".key")):
        # A certificate, or a Keynote file, has these suffixes too.
        return "PRIVATE KEY" in _start_of(path)
    return name == "config" and cleaned_git_config(path) is not None


def cleaned_git_config(path: str) -> str | None:
    """A repository's `config` file without whatever may be a secret. None if it is not one, or has nothing to hide."""
    if Path(path).name != "config" or not Path(path).with_name("HEAD").is_file():
        return None
    lines = [line for line in _start_of(path).splitlines() if line.strip()]
    kept, section = [], ""
    for line in lines:
        if header := re.fullmatch(r'\s*\[(\w+)(?: "[^":]*")?\]\s*', line):
            section = header[1].lower()
            kept.append(line)
        elif line.lstrip().startswith("["):
            section = ""
        elif _GIT_SETTINGS.fullmatch(f"{section}.{line.partition('=')[0].strip().lower()}"):
            kept.append(re.sub(r"(\w+://)(?:(?!git@)[^/\s]*@)?([^?\s]*)\S*", r"\1\2", line))
    return None if kept == lines else "".join(f"{line}\n" for line in kept)


def _start_of(path: str) -> str:
    if not os.path.isfile(path) or not os.access(path, os.R_OK):  # noqa: PTH113
        return ""
    with Path(path).open(encoding="utf-8", errors="replace") as file:
        return file.read(100_000)
