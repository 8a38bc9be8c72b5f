# shellcheck shell=bash
# A private PostgreSQL for the worker tests: on loopback, in a temporary folder, and gone when the shell exits.

install_packages() {
  local sudo=()
  if ((EUID != 0)); then sudo=(sudo); fi
  "${sudo[@]}" apt-get update -qq
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "$@" >/dev/null
}

# PostgreSQL refuses to run as root.
as_owner() {
  if ((EUID == 0)); then (cd / && runuser -u postgres -- "$@"); else "$@"; fi
}

start_postgres() {
  if ! compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null; then install_packages postgresql; fi
  postgres_bin=$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -n 1)
  # Not in TMPDIR, which that user may be unable to reach.
  postgres_folder=$(as_owner mktemp -d /tmp/skillmend-postgres.XXXXXX)
  trap stop_postgres EXIT

  local port password
  port=$(node -e 'const s = net.createServer().listen(0, "127.0.0.1", () => { console.log(`${s.address().port}`); s.close(); })')
  password=$(node -p 'crypto.randomUUID()')
  as_owner tee "$postgres_folder/password" <<<"$password" >/dev/null
  as_owner "$postgres_bin/initdb" -D "$postgres_folder/data" -U skillmend --pwfile "$postgres_folder/password" \
    --auth scram-sha-256 --encoding UTF8 --no-locale --no-sync >/dev/null
  as_owner "$postgres_bin/pg_ctl" start --silent -D "$postgres_folder/data" -l "$postgres_folder/log" \
    -o "-h 127.0.0.1 -p $port -k $postgres_folder -c fsync=off" || { cat "$postgres_folder/log" && false; }
  export SKILLMEND_TEST_DATABASE_URL="postgres://skillmend:$password@127.0.0.1:$port/postgres"
}

stop_postgres() {
  as_owner "$postgres_bin/pg_ctl" stop --silent -D "$postgres_folder/data" -m immediate || true
  rm -rf "$postgres_folder"
}
