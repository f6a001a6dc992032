import { readFileSync } from "node:fs";
import { isIP } from "node:net";
import { checkServerIdentity, type PeerCertificate } from "node:tls";
import {
  connect,
  type ConnectionOptions,
  credsAuthenticator,
  type NatsConnection,
  type ServerInfo,
} from "nats";
import { inboxPrefix } from "../stream/names.ts";
import type { JetStreamOptions } from "./options.ts";
import { isAtLeast } from "./server-version.ts";

const SERVER_PAYLOAD_BYTES_MIN = 1024 * 1024;

function parseUrls(text: string): URL[] {
  return text.split(",").map((part) => {
    const url = URL.parse(part.includes("://") ? part.trim() : `nats://${part.trim()}`);
    if (url?.host && ["nats:", "tls:"].includes(url.protocol)) return url;
    // The text is left out, since it may hold a password.
    throw new Error("The NATS address must look like nats://host:4222 or tls://host:4222.");
  });
}

function credentials(urls: URL[], file: string | undefined): ConnectionOptions {
  if (file !== undefined) {
    // Fails now, and by name, if the file is missing.
    readFileSync(file);
    return { authenticator: credsAuthenticator(() => readFileSync(file)) };
  }
  const url = urls.find(({ username }) => username !== "");
  if (!url) return {};
  const user = decodeURIComponent(url.username);
  return url.password ? { user, pass: decodeURIComponent(url.password) } : { token: user };
}

/** Given a server by IP address, the client would check its certificate against the name "localhost". */
function identityCheck(urls: URL[]): object {
  const addresses = urls.map((url) => url.hostname.replaceAll(/[[\]]/g, "")).filter((host) => isIP(host));
  return {
    checkServerIdentity(name: string, certificate: PeerCertificate): Error | undefined {
      const names = name === "localhost" && addresses.length > 0 ? addresses : [name];
      const errors = names.map((candidate) => checkServerIdentity(candidate, certificate));
      return errors.includes(undefined) ? undefined : errors[0];
    },
  };
}

function serverProblem({ version, jetstream, max_payload }: ServerInfo): string | undefined {
  if (!isAtLeast(version, 2, 9)) return `it is version ${version}, and Reprise needs 2.9 or later`;
  if (!jetstream) return "JetStream is off. Start the server with -js";
  if (max_payload < SERVER_PAYLOAD_BYTES_MIN)
    return `its max_payload is ${max_payload}, and Reprise needs 1 MiB`;
  return undefined;
}

export function inboxPrefixOf({ url, credentialsFile }: JetStreamOptions): string {
  return inboxPrefix(credentials(parseUrls(url), credentialsFile).user);
}

/** The first connection must succeed. After that the client never stops reconnecting. */
export async function connectClient(options: JetStreamOptions): Promise<NatsConnection> {
  const urls = parseUrls(options.url);
  const servers = urls.map((url) => url.host);
  const tls = options.tls ?? (urls.some((url) => url.protocol === "tls:") ? {} : undefined);
  let client: NatsConnection | undefined;
  try {
    client = await connect({
      name: "reprise",
      servers,
      inboxPrefix: inboxPrefixOf(options),
      ...credentials(urls, options.credentialsFile),
      ...(tls && { tls: { ...tls, ...identityCheck(urls) } }),
      timeout: 10_000,
      maxReconnectAttempts: -1,
      reconnectTimeWait: 200,
      reconnectJitterTLS: 200,
      ignoreAuthErrorAbort: true,
      pingInterval: 3_000,
      maxPingOut: 3,
      // Otherwise every request captures a stack trace.
      noAsyncTraces: true,
    });
    const problem = client.info && serverProblem(client.info);
    if (problem) throw new Error(problem);
    return client;
  } catch (cause) {
    await client?.close();
    throw new Error(`Cannot use NATS at ${servers.join(", ")}: ${(cause as Error).message}.`, { cause });
  }
}
