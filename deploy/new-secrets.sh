#!/bin/sh
# Prints a new set of secrets, for `kubectl create secret --from-env-file` or `docker compose --env-file`.
set -eu

for name in REPRISE_ADMIN_KEY REPRISE_SECRET_KEY REPRISE_ENCRYPTION_KEYS NATS_PASSWORD NATS_ROUTE_PASSWORD DATABASE_PASSWORD; do
  # Hexadecimal is safe in a URL. The letter keeps NATS from reading it as a number.
  echo "$name=r$(od -An -N32 -tx1 /dev/urandom | tr -d ' \n')"
done
