#!/usr/bin/env bash
# Runs a command beside a private PostgreSQL, which listens on loopback and is removed afterwards.
set -euo pipefail

bin=$(printf '%s\n' /usr/lib/postgresql/*/bin | sort --version-sort | tail -n 1)
[[ -x $bin/initdb ]] || { echo "Install Debian's postgresql first." >&2; exit 1; }
folder=$(mktemp -d)
server() { # it refuses to run as root
  if ((EUID == 0)); then (cd "$folder" && runuser -u postgres -- "$@"); else "$@"; fi
}
trap 'server "$bin/pg_ctl" stop --silent -D "$folder/data" -m immediate || true; rm -rf "$folder"' EXIT

CATCLUST_POSTGRES_PASSWORD=$(python3 -c 'import secrets; print(secrets.token_hex())')
CATCLUST_POSTGRES_PORT=$(python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
export CATCLUST_POSTGRES_PASSWORD CATCLUST_POSTGRES_PORT
echo "$CATCLUST_POSTGRES_PASSWORD" >"$folder/password"
((EUID != 0)) || chown -R postgres "$folder"

server "$bin/initdb" -D "$folder/data" -U postgres --auth=password --pwfile="$folder/password" \
  --encoding=UTF8 --no-locale --no-sync >/dev/null
server "$bin/pg_ctl" start --silent --wait -D "$folder/data" -l "$folder/log" \
  -o "-h 127.0.0.1 -p $CATCLUST_POSTGRES_PORT -k '' -c fsync=off -c jit=off"
"$@"
