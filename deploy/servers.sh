#!/usr/bin/env bash
# Runs PostgreSQL or Redis from Debian's packages on loopback, in the foreground.
# usage: servers.sh postgresql|redis FOLDER PORT
set -euo pipefail
server=${1:?postgresql or redis} folder=$(realpath -m "${2:?folder}") port=${3:?port}
mkdir -p "$folder"
cd "$folder"

if [ "$server" = redis ]; then
  command -v redis-server >/dev/null || { echo "apt-get install redis-server" >&2; exit 1; }
  # Nothing in Redis needs to outlive it: the store knows what is left to do.
  exec redis-server --bind 127.0.0.1 --port "$port" --save "" --loglevel warning
fi

programs=$(ls -d /usr/lib/postgresql/*/bin 2>/dev/null | sort -V | tail -1) || true
[ -x "$programs/initdb" ] || { echo "apt-get install postgresql" >&2; exit 1; }
as_owner=()
if [ "$(id -u)" = 0 ]; then  # PostgreSQL refuses to run as root.
  chown postgres .
  as_owner=(setpriv --reuid postgres --regid postgres --clear-groups)
fi
if [ ! -e PG_VERSION ]; then
  "${as_owner[@]}" "$programs/initdb" -D "$folder" --username wrapsmith --auth trust \
    --encoding UTF8 --no-locale --no-sync >/dev/null
fi
exec "${as_owner[@]}" "$programs/postgres" -D "$folder" -h 127.0.0.1 -p "$port" -k ""
