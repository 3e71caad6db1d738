#!/usr/bin/env bash
# Installs, once, the programs that check deploy/, and prints the folder that holds them.
set -euo pipefail
prefix="${PLATFORM_TOOLS:-$(dirname "$0")/../.platform}/kubernetes"
packages="kubernetes-server=1.34 kubernetes-client=1.34 etcd docker-compose"

if [[ "$(cat "$prefix/installed" 2>/dev/null)" != "$packages" ]]; then
    if ! command -v micromamba >/dev/null; then
        echo "error: checking deploy/ needs micromamba, to install $packages from conda-forge." >&2
        echo "Put it on PATH: https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html" >&2
        exit 1
    fi
    mkdir -p "$(dirname "$prefix")"
    rm -rf "$prefix"
    micromamba create --yes --quiet --prefix "$(realpath "$prefix")" --override-channels -c conda-forge $packages >&2
    echo "$packages" >"$prefix/installed"
fi
realpath "$prefix/bin"
