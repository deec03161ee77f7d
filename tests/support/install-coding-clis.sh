#!/bin/sh
# Installs the coding CLIs that the tests drive, each in a prefix of its own under $1.
# Needs micromamba and uv. A prefix that is already there is left as it is.
set -eu
prefix=${1:-/opt/ticketsmith-ci/clis}

[ -x "$prefix/node/bin/node" ] ||
    micromamba create --yes --quiet --prefix "$prefix/node" --override-channels --channel conda-forge nodejs=22
PATH="$prefix/node/bin:$PATH"

from_npm() {
    [ -e "$prefix/$1/bin/$1" ] || npm install --global --silent --prefix "$prefix/$1" "$2"
}
from_npm claude @anthropic-ai/claude-code@2.1.358
from_npm codex @openai/codex@0.177.4
from_npm gemini @google/gemini-cli@0.72.0

if [ ! -x "$prefix/aider/bin/aider" ]; then
    uv venv --quiet --no-project --allow-existing --python '>=3.10,<3.13' "$prefix/aider"
    uv pip install --quiet --no-config --python "$prefix/aider" aider-chat==0.86.2
    # In the sandbox it could not save its bytecode, and would compile it all at each start.
    LITELLM_LOCAL_MODEL_COST_MAP=True env -u PYTHONDONTWRITEBYTECODE "$prefix/aider/bin/python" \
        -c 'import aider.main, aider.coders, litellm, networkx, numpy'
fi
