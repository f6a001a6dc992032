// An OIDC issuer on loopback, which gives a token to any client that asks.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { type CryptoKey, exportJWK, generateKeyPair, type JWK, type JWTPayload, SignJWT } from "jose";

export const AUDIENCE = "reprise";

export class MockIssuer {
  url = "";
  isDown = false;
  /** The keys that it publishes. It signs with the last that it made. */
  published: JWK[] = [];
  readonly requests: string[] = [];
  #key!: { kid: string; privateKey: CryptoKey };
  readonly #server = createServer(async ({ url }, response) => {
    this.requests.push(url!);
    const body = this.isDown ? undefined : await this.#answer(url!);
    response.writeHead(body ? 200 : 404, { "content-type": "application/json" }).end(JSON.stringify(body));
  });

  async listen(): Promise<this> {
    await once(this.#server.listen(0, "127.0.0.1"), "listening");
    this.url = `http://127.0.0.1:${(this.#server.address() as AddressInfo).port}`;
    await this.rotate();
    return this;
  }

  async rotate(): Promise<void> {
    const { publicKey, privateKey } = await generateKeyPair("ES256");
    this.#key = { kid: randomUUID(), privateKey };
    this.published.push({ ...(await exportJWK(publicKey)), kid: this.#key.kid });
  }

  token(claims: JWTPayload = {}): Promise<string> {
    const exp = Math.floor(Date.now() / 1000) + 3600;
    const usual = {
      iss: this.url,
      aud: AUDIENCE,
      sub: "ana",
      exp,
      org: "acme",
      access: { roles: ["agent"] },
    };
    return new SignJWT({ ...usual, ...claims })
      .setProtectedHeader({ alg: "ES256", kid: this.#key.kid })
      .sign(this.#key.privateKey);
  }

  close(): void {
    this.#server.close().closeAllConnections();
  }

  async #answer(path: string): Promise<object | undefined> {
    if (path === "/keys") return { keys: this.published };
    if (path === "/token") return { access_token: await this.token(), token_type: "Bearer" };
    if (path !== "/.well-known/openid-configuration") return undefined;
    return {
      issuer: this.url,
      jwks_uri: `${this.url}/keys`,
      token_endpoint: `${this.url}/token`,
      authorization_endpoint: `${this.url}/authorize`,
      response_types_supported: ["code"],
      subject_types_supported: ["public"],
      id_token_signing_alg_values_supported: ["ES256"],
    };
  }
}
