// The entry of a server that a tenant has registered. Unlike the file's, its text is never expanded.
import { unescape as unescapeUrl } from "node:querystring";
import type { ServerRequest } from "@reprise/contracts";
import { SECRET_NAME, withoutScheme } from "./find-secrets.ts";
import { type HttpServer, literalHttpServer } from "./servers.ts";

export function registeredServer(request: ServerRequest): HttpServer {
  const server = literalHttpServer(request);
  const { username, password, searchParams } = new URL(request.url);
  const pairs = [...Object.entries(server.headers), ...searchParams];
  const named = pairs.filter(([name]) => SECRET_NAME.test(name)).map(([, value]) => value);
  const credentials = [
    ...named.flatMap(withoutScheme),
    unescapeUrl(password || username),
    request.oauth?.clientSecret ?? "",
  ].filter(Boolean);
  // Nobody may read an entry back, so a complaint that quotes any of its values gives too much away.
  const secrets = [...server.secrets, ...credentials, ...pairs.map(([, value]) => value)];
  return { ...server, secrets: [...new Set(secrets)], registered: { credentials } };
}
