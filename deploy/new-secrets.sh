#!/bin/sh
# Prints a set of secrets, for `kubectl create secret --from-env-file` or `docker compose --env-file`.
# Given the file of an earlier set, it keeps those and adds what is missing. It needs Node, of any version from 16.
set -eu

earlier=""
if [ $# -gt 0 ]; then earlier=$(cat "$1"); fi

for name in REPRISE_ADMIN_KEY REPRISE_SECRET_KEY REPRISE_ENCRYPTION_KEYS DATABASE_PASSWORD NATS_PASSWORD NATS_ROUTE_PASSWORD \
  NATS_GATEWAY_PASSWORD NATS_ANALYZER_PASSWORD NATS_OPTIMIZER_PASSWORD NATS_EXECUTOR_PASSWORD NATS_LEARNER_PASSWORD NATS_AGENT_PASSWORD; do
  value=$(printf '%s\n' "$earlier" | sed -n "s/^$name=//p")
  # Hexadecimal is safe in a URL. The letter keeps NATS from reading it as a number.
  value=${value:-r$(od -An -N32 -tx1 /dev/urandom | tr -d ' \n')}
  printf '%s=%s\n' "$name" "$value"
  if [ "$name" = REPRISE_SECRET_KEY ]; then secret=$value; fi
done

# As libs/util/src/derived-keys.ts derives them.
SECRET=$secret node -e '
  const { createHash, hkdfSync } = require("node:crypto");
  const secret = createHash("sha256").update(process.env.SECRET.trim()).digest();
  const derive = (label) => Buffer.from(hkdfSync("sha256", secret, "", label, 32)).toString("hex");
  console.log("REPRISE_GATEWAY_KEYS=" + ["reprise upstream credentials v1", "reprise gateway sessions"].map(derive));
'
