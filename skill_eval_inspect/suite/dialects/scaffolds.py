"""Turns a plugin case's `scaffold_script` into setup commands, so that it runs in the sandbox and not on the host."""

import base64
import io
import re
import shlex
import tarfile
from pathlib import Path

from skill_eval_inspect.reading import bounds
from skill_eval_inspect.reading.documents import Node, read_text
from skill_eval_inspect.suite.fixtures import FixtureFinder
from skill_eval_inspect.text.quoting import quoted

_HOME = "/tmp/scaffold"
_BYTES_PER_COMMAND = 60_000
"""Linux takes no argument longer than 128 KiB."""


def scaffold_commands(node: Node, folder: Path, finder: FixtureFinder) -> list[str]:
    listed = finder.entry(node, folder)
    if not listed.by_name:
        raise node.error("must name one script.")
    script = listed.fixtures[0]
    text = read_text(script.source)
    finds_itself = re.search(r"dirname\b.*\$\{?0|\$\{0%|BASH_SOURCE", text)
    if not finds_itself and len(text.encode()) < _BYTES_PER_COMMAND:
        return [f"bash -c {shlex.quote(text)}"]
    if finds_itself and (re.search(r"/\.\.(?!\.)", text) or not script.source.is_relative_to(folder.resolve())):
        raise node.error(f"{quoted(node.value)} reads files outside its case's folder. Move them into it.")
    # The script copies files that lie beside it. They travel in the commands, since fixtures would stay in view.
    beside = finder.entry(node.holding("."), folder) if finds_itself else listed
    if beside.size > bounds.SCAFFOLD_BYTES:
        limit = bounds.SCAFFOLD_BYTES // 10**6
        raise node.error(f"has more than {limit} MB of files beside it. List them under add_dirs.")
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for file in (file for file in beside.fixtures if not file.to.startswith("mocks/")):
            content = text.encode() if file.source == script.source else file.source.read_bytes()
            member = tarfile.TarInfo(file.to)
            member.size, member.mode = len(content), 0o755 if file.source.stat().st_mode & 0o100 else 0o644
            archive.addfile(member, io.BytesIO(content))
    encoded = base64.b64encode(packed.getvalue()).decode()
    pieces = (encoded[start : start + _BYTES_PER_COMMAND] for start in range(0, len(encoded), _BYTES_PER_COMMAND))
    return [
        *(f"printf %s {piece} >> {_HOME}.b64" for piece in pieces),
        f"mkdir -p {_HOME} && base64 -d {_HOME}.b64 | tar -xmf - -C {_HOME}",
        f"bash {shlex.quote(f'{_HOME}/{script.to}')}",
        f"rm -rf {_HOME} {_HOME}.b64",
    ]
