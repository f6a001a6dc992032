import { getDefaultEnvironment } from "@modelcontextprotocol/client/stdio";
import type { Environment } from "@reprise/util/config-files";

/** Paths, not secrets. Where a private authority inspects TLS, `npx` and `uvx` cannot fetch a server without them. */
const TRUST_STORES = ["NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE"];

/** What a stdio server is given of Reprise's own environment. */
export function inheritedEnvironment(): Environment {
  const trust = Object.entries(process.env).filter(([name]) => TRUST_STORES.includes(name));
  return { ...getDefaultEnvironment(), ...Object.fromEntries(trust) };
}
