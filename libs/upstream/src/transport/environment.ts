import { getDefaultEnvironment } from "@modelcontextprotocol/client/stdio";
import type { Environment } from "@reprise/util/config-files";
import { proxyVariables } from "@reprise/util/proxy";

/** No secrets. Where a private authority inspects TLS, `npx` and `uvx` cannot fetch a server without them. */
const TRUST_STORES = [
  "NODE_EXTRA_CA_CERTS",
  "SSL_CERT_FILE",
  "SSL_CERT_DIR",
  "REQUESTS_CA_BUNDLE",
  "NODE_USE_SYSTEM_CA",
];

/** What a stdio server is given of Reprise's own environment, under its entry's variables. */
export function serverEnvironment(own: Environment): Environment {
  const trust = Object.entries(process.env).filter(([name]) => TRUST_STORES.includes(name));
  // An inherited `https_proxy` would win over the entry's `HTTPS_PROXY`.
  const named = new Set(Object.keys(own).map((name) => name.toLowerCase()));
  const proxies = Object.entries(proxyVariables()).filter(([name]) => !named.has(name.toLowerCase()));
  return { ...getDefaultEnvironment(), ...Object.fromEntries([...trust, ...proxies]), ...own };
}
