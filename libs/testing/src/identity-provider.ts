// A real authorization server on loopback, and an MCP server that takes only its tokens.
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json, text } from "node:stream/consumers";
import { type CryptoKey, exportJWK, generateKeyPair, jwtVerify } from "jose";
import { type Configuration, Provider } from "oidc-provider";

const SCOPE = "crm";
/** Only the tool `purge` needs it. */
const WIDER_SCOPE = "crm:purge";
const LIFE_SECONDS = 3600;
const LOGIN_FORM = `<!doctype html><title>Log in</title><link rel="icon" href="data:,">
<form method="post"><label>Account <input name="account"></label><button>Log in</button></form>`;
const TOOLS = [
  { name: "whoami", inputSchema: { type: "object" }, annotations: { readOnlyHint: true } },
  { name: "note", inputSchema: { type: "object" } },
  { name: "purge", inputSchema: { type: "object" } },
];

interface IdentityProviderOptions extends Pick<Configuration, "clients"> {
  /** Whether clients can register themselves. */
  readonly registration?: boolean;
}

interface RpcRequest {
  readonly id?: number;
  readonly method: string;
  readonly params?: { readonly name?: string };
}

function resultOf({ method }: RpcRequest, account: string): object | undefined {
  const results: Record<string, object> = {
    initialize: {
      protocolVersion: "2025-11-25",
      capabilities: { tools: {}, resources: {}, prompts: {} },
      serverInfo: { name: "crm", version: "1" },
    },
    "tools/list": { tools: TOOLS },
    "tools/call": { content: [{ type: "text", text: account }] },
    "resources/list": { resources: [{ uri: `crm://${account}`, name: account }] },
    "resources/read": { contents: [{ uri: "crm://me", text: account }] },
    "prompts/list": { prompts: [{ name: "greet", description: account }] },
    "prompts/get": { messages: [{ role: "user", content: { type: "text", text: account } }] },
  };
  return results[method];
}

function sendJson(response: ServerResponse, body: object): void {
  response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(body));
}

/** One form stands for both the login and the consent. */
async function logIn(provider: Provider, request: IncomingMessage, response: ServerResponse): Promise<void> {
  if (request.method !== "POST")
    return void response.writeHead(200, { "content-type": "text/html" }).end(LOGIN_FORM);
  const accountId = new URLSearchParams(await text(request)).get("account") ?? "";
  const { params } = await provider.interactionDetails(request, response);
  const grant = new provider.Grant({ accountId, clientId: String(params.client_id) });
  grant.addOIDCScope(String(params.scope));
  if (typeof params.resource === "string") grant.addResourceScope(params.resource, `${SCOPE} ${WIDER_SCOPE}`);
  const consent = { grantId: await grant.save() };
  await provider.interactionFinished(request, response, { login: { accountId }, consent });
}

/** Any account exists, and needs no password. Its tokens make it an approver of the tenant `default`. */
export class IdentityProvider implements AsyncDisposable {
  /** The calls that the MCP server has had. Each tool answers with the caller's account. */
  readonly calls: { readonly tool: string | undefined; readonly account: string }[] = [];
  /** Each grant of tokens. */
  readonly grants: { readonly type: string; readonly client: string | undefined }[] = [];
  /** Client ID Metadata Documents by their address. It never fetches one from the network. */
  readonly documents = new Map<string, object>();
  readonly #server = createServer();
  readonly #issued: string[] = [];
  readonly #expired = new Set<string>();

  get issuer(): string {
    return `http://127.0.0.1:${(this.#server.address() as AddressInfo).port}`;
  }

  get mcpUrl(): string {
    return `${this.issuer}/mcp`;
  }

  async listen({ clients = [], registration = true }: IdentityProviderOptions = {}): Promise<this> {
    await once(this.#server.listen(0, "127.0.0.1"), "listening");
    const { privateKey, publicKey } = await generateKeyPair("RS256", { extractable: true });
    const jwks = { keys: [await exportJWK(privateKey)] };
    const provider = new Provider(this.issuer, { ...this.#configuration(registration), clients, jwks });
    provider.on("grant.success", ({ oidc, body }) => {
      this.grants.push({ type: String(oidc.params?.grant_type), client: oidc.client?.clientId });
      this.#issued.push((body as { access_token: string }).access_token);
    });
    const others = provider.callback();
    this.#server.on("request", (request, response) => {
      const path = request.url ?? "";
      if (path.startsWith("/interaction/")) return void logIn(provider, request, response);
      if (path === "/mcp") return void this.#serveMcp(request, response, publicKey);
      if (path !== "/resource") return void others(request, response);
      const metadata = { resource: this.mcpUrl, authorization_servers: [this.issuer] };
      sendJson(response, { ...metadata, scopes_supported: [SCOPE] });
    });
    return this;
  }

  /** The MCP server refuses the access tokens that have been issued so far. */
  expireTokens(): void {
    for (const token of this.#issued) this.#expired.add(token);
  }

  /** Logs in as a browser would, and gives the address that it is sent back to, unvisited. */
  async authorize(url: string, account: string): Promise<URL> {
    const cookies = new Map<string, string>();
    let next = new URL(url);
    while (next.origin === this.issuer) {
      const isLogin = next.pathname.startsWith("/interaction/");
      const response = await fetch(next, {
        ...(isLogin && { method: "POST", body: new URLSearchParams({ account }) }),
        headers: { cookie: [...cookies.values()].join("; ") },
        redirect: "manual",
      });
      for (const [pair = ""] of response.headers.getSetCookie().map((cookie) => cookie.split(";")))
        cookies.set(pair.split("=", 1).join(), pair);
      const [location, page] = [response.headers.get("location"), await response.text()];
      if (location === null) throw new Error(`The authorization server stopped at: ${page}`);
      next = new URL(location, next);
    }
    return next;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.#server.close().closeAllConnections();
    await once(this.#server, "close");
  }

  #configuration(registration: boolean): Configuration {
    const lives = ["AccessToken", "Grant", "IdToken", "Interaction", "RefreshToken", "Session"];
    return {
      cookies: { keys: ["for tests"] },
      scopes: ["openid", "offline_access", SCOPE, WIDER_SCOPE],
      ttl: Object.fromEntries(lives.map((name) => [name, LIFE_SECONDS])),
      findAccount: (_context, accountId) => ({ accountId, claims: () => ({ sub: accountId }) }),
      extraTokenClaims: () => ({ tenant: "default", role: "approver" }),
      renderError: (context, problem) => void (context.body = JSON.stringify(problem)),
      fetch: async (url) => {
        const document = this.documents.get(String(url));
        return document ? Response.json(document) : new Response(null, { status: 404 });
      },
      features: {
        devInteractions: { enabled: false },
        registration: { enabled: registration },
        clientIdMetadataDocument: { enabled: true, ack: "draft-03" },
        resourceIndicators: {
          getResourceServerInfo: (_context, audience) => ({
            scope: `${SCOPE} ${WIDER_SCOPE}`,
            audience,
            accessTokenFormat: "jwt",
          }),
        },
      },
    };
  }

  async #serveMcp(request: IncomingMessage, response: ServerResponse, key: CryptoKey): Promise<unknown> {
    const token = request.headers.authorization?.replace("Bearer ", "") ?? "";
    const verified = await jwtVerify(token, key, { audience: this.mcpUrl }).catch(() => undefined);
    if (!verified || this.#expired.has(token)) {
      const challenge = `Bearer resource_metadata="${this.issuer}/resource"`;
      return response.writeHead(401, { "www-authenticate": challenge }).end();
    }
    if (request.method !== "POST") return response.writeHead(405).end();
    const message = (await json(request)) as RpcRequest;
    if (message.id === undefined) return response.writeHead(202).end();
    if (message.params?.name === "purge" && !String(verified.payload.scope).includes(WIDER_SCOPE)) {
      const challenge = `Bearer error="insufficient_scope", scope="${WIDER_SCOPE}"`;
      return response.writeHead(403, { "www-authenticate": challenge }).end();
    }
    const account = String(verified.payload.sub);
    if (message.method === "tools/call") this.calls.push({ tool: message.params?.name, account });
    const result = resultOf(message, account);
    const outcome = result ? { result } : { error: { code: -32_601, message: "Method not found" } };
    return sendJson(response, { jsonrpc: "2.0", id: message.id, ...outcome });
  }
}
