#!/bin/sh
# Starts PostgreSQL with Reprise's database and roles. It needs no root, and writes only to PGDATA's folder and /tmp.
set -eu

# Reads statements, one a line, with no server running.
sql() {
  postgres --single -D "$1" -c exit_on_error=on -c log_min_error_statement=panic "$2" >/dev/null
}

if [ ! -d "$PGDATA" ]; then
  # Moved into place only when whole, so that an interrupted first start is made again.
  draft="$PGDATA.draft"
  rm -rf "$draft"
  initdb --pgdata "$draft" --username postgres --encoding UTF8 --locale C --auth reject >/dev/null
  # The superuser has no password and cannot come in over the network.
  printf '%s\n' "local all postgres peer" "host reprise reprise all scram-sha-256" >"$draft/pg_hba.conf"
  sql "$draft" postgres <<'SQL'
create role reprise login
create role reprise_tenant nologin
grant reprise_tenant to reprise
create database reprise owner reprise
SQL
  echo "create extension vector" | sql "$draft" reprise
  mv "$draft" "$PGDATA"
fi

# A volume's group may have been given access, which PostgreSQL refuses.
chmod 700 "$PGDATA"
echo "alter role reprise password \$password\$$DATABASE_PASSWORD\$password\$" | sql "$PGDATA" postgres
exec postgres -c listen_addresses=0.0.0.0 -c unix_socket_directories=/tmp -c shared_buffers=256MB
