// Which proxy a request goes through, as HTTPS_PROXY, HTTP_PROXY and NO_PROXY say. All outgoing HTTP asks here.
import { BlockList, isIP } from "node:net";
import type { Dispatcher, RequestInit as UndiciRequestInit } from "undici";
import type { Environment } from "./config-files.ts";

/** A proxy's loopback is not ours. */
const LOOPBACK = ["localhost", "127.0.0.0/8", "::1"];

/** The lower-case spelling wins, as it does for curl. */
function variable(env: Environment, name: string): string {
  return (env[name] || env[name.toUpperCase()] || "").trim();
}

/** Without the brackets of an IPv6 address, or a final dot. */
export function hostOf({ hostname }: URL): string {
  return hostname.replace(/^\[|[\].]$/g, "");
}

function isInRange(address: string, range: string): boolean {
  const [first = "", bits] = range.split("/");
  const familyOf = (one: string) => (isIP(one) === 6 ? "ipv6" : "ipv4");
  const bitsMax = isIP(first) === 6 ? 128 : 32;
  if (!isIP(address) || !isIP(first) || !/^\d+$/.test(bits ?? "0") || Number(bits) > bitsMax) return false;
  const list = new BlockList();
  list.addSubnet(first, Number(bits ?? bitsMax), familyOf(first));
  return list.check(address, familyOf(address));
}

/** An entry is `*`, a domain with its subdomains, an address or a range, perhaps with a port. */
function isExempt(url: URL, entry: string): boolean {
  const [, place = entry, port] = /^\[(.+)\](?::(\d+))?$/.exec(entry) ?? /^([^:]+):(\d+)$/.exec(entry) ?? [];
  if (port !== undefined && port !== (url.port || (url.protocol === "https:" ? "443" : "80"))) return false;
  const host = hostOf(url);
  if (place === "*") return true;
  return isIP(host) ? isInRange(host, place) : `.${host}`.endsWith(`.${place.replace(/^\*?\./, "")}`);
}

function exemptionsOf(env: Environment): string[] {
  return variable(env, "no_proxy")
    .toLowerCase()
    .split(/[\s,]+/)
    .filter(Boolean);
}

function withScheme(address: string): string {
  return address.includes("://") ? address : `http://${address}`;
}

/** Throws if the variable is unusable, since going round a proxy is never assumed to be wanted. */
export function proxyFor(url: URL, env: Environment = process.env): URL | undefined {
  const name = url.protocol === "https:" ? "https_proxy" : "http_proxy";
  const address = variable(env, name);
  if (!address || [...LOOPBACK, ...exemptionsOf(env)].some((entry) => isExempt(url, entry))) return undefined;
  const proxy = URL.parse(withScheme(address));
  if (proxy && /^https?:$/.test(proxy.protocol)) return proxy;
  throw new Error(`${name.toUpperCase()} must be an http:// or https:// address`);
}

/** The options with which an agent of node:http or node:https sends everything through `proxy`. */
export function agentOptionsFor(proxy: URL): { proxyEnv: Record<string, string> } {
  return { proxyEnv: { http_proxy: proxy.href, https_proxy: proxy.href } };
}

/** The same settings for a child process, in both spellings. Empty if there is no proxy. */
export function proxyVariables(env: Environment = process.env): Record<string, string> {
  const proxies = ["https_proxy", "http_proxy"].filter((name) => variable(env, name));
  if (proxies.length === 0) return {};
  const exemptions = exemptionsOf(env);
  // Not every program reads ranges, and some take * only when it stands alone.
  const exempt = exemptions.includes("*") ? ["*"] : new Set([...exemptions, "localhost", "127.0.0.1", "::1"]);
  const pairs = [
    ...proxies.map((name) => [name, withScheme(variable(env, name))]),
    ["no_proxy", [...exempt].join()],
  ];
  const spelled = pairs.flatMap(([name = "", value]) => [
    [name, value],
    [name.toUpperCase(), value],
  ]);
  return { ...Object.fromEntries(spelled), NODE_USE_ENV_PROXY: "1" };
}

/** What must not show when a program quotes its proxy's address. */
export function proxyPasswords(env: Environment = process.env): string[] {
  return Object.values(proxyVariables(env)).flatMap((address) => URL.parse(address)?.password || []);
}

let dispatcher: Dispatcher | undefined;

/** `fetch`, through the proxy of each address that it is led to. */
export async function proxiedFetch(url: string | URL, init: RequestInit = {}): Promise<Response> {
  if (Object.keys(proxyVariables()).length === 0) return fetch(url, init);
  const undici = await import("undici");
  dispatcher ??= new undici.Agent({
    factory(origin, options) {
      const proxy = proxyFor(new URL(origin));
      // Proxies commonly refuse a tunnel to port 80.
      return proxy
        ? new undici.ProxyAgent({ uri: proxy.href, proxyTunnel: false })
        : new undici.Pool(origin, options);
    },
  });
  return undici.fetch(url, { ...(init as UndiciRequestInit), dispatcher }) as unknown as Promise<Response>;
}
