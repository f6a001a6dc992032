import { isTamperProof, type OidcSettings } from "@reprise/config";
import { type Principal, RefusedError } from "@reprise/contracts";
import type { Logger } from "@reprise/platform/logging";
import { proxiedFetch } from "@reprise/util/proxy";
import { createRemoteJWKSet, customFetch, errors, jwtVerify, type JWTVerifyGetKey } from "jose";
import { z } from "zod";
import { principalOf } from "./claims.ts";

const ISSUER_TIMEOUT_MS = 5000;
/** Made-up tokens must not turn the gateway into a flood against the issuer. */
const REFETCH_AFTER_MS = 5000;
/** How long a key that the issuer has withdrawn can still be believed. */
const KEYS_TTL_MS = 10 * 60_000;
const CLOCK_SKEW_SECONDS = 5;

const discovery = z.object({ issuer: z.string(), jwks_uri: z.string().refine(isTamperProof) });
const keySet = z.object({ keys: z.array(z.looseObject({})) });

function refusalOf(error: errors.JOSEError): RefusedError {
  if (error instanceof errors.JWTExpired)
    return new RefusedError("unauthenticated", "The token has expired.");
  const fault =
    error instanceof errors.JWTClaimValidationFailed
      ? `its claim "${error.claim}" is ${error.reason === "missing" ? "missing" : "not as expected"}`
      : "the issuer has not signed it";
  return new RefusedError("unauthenticated", `The token is not valid: ${fault}.`);
}

/** Whether the token is at fault, and not the issuer. */
function isUnknownKey(error: unknown): boolean {
  const kinds = [errors.JWKSNoMatchingKey, errors.JWKSMultipleMatchingKeys, errors.JOSENotSupported];
  return kinds.some((kind) => error instanceof kind);
}

/** The OIDC issuer whose tokens are believed. Nothing is fetched until the first token comes. */
export class Issuer {
  #keys: Promise<JWTVerifyGetKey> | undefined;
  #failedAt = -Infinity;

  constructor(
    private readonly settings: OidcSettings,
    private readonly logger: Logger,
  ) {}

  async verify(token: string): Promise<Principal> {
    const { issuer, audience } = this.settings;
    const checks = { issuer, audience, requiredClaims: ["exp"], clockTolerance: CLOCK_SKEW_SECONDS };
    try {
      const { payload } = await jwtVerify(token, this.#keyFor, checks);
      return principalOf(payload, this.settings);
    } catch (error) {
      throw error instanceof errors.JOSEError ? refusalOf(error) : error;
    }
  }

  readonly #keyFor: JWTVerifyGetKey = async (header, token) => {
    try {
      const keys = await (this.#keys ??= this.#findKeys());
      return await keys(header, token);
    } catch (error) {
      if (isUnknownKey(error)) throw error;
      throw new RefusedError("unavailable", "The token cannot be checked: its issuer's keys cannot be had.");
    }
  };

  async #findKeys(): Promise<JWTVerifyGetKey> {
    const address =
      this.settings.jwksUrl ??
      (await this.#discover().catch((error: unknown) => {
        this.#keys = undefined;
        throw error;
      }));
    return createRemoteJWKSet(new URL(address), {
      cooldownDuration: REFETCH_AFTER_MS,
      cacheMaxAge: KEYS_TTL_MS,
      [customFetch]: (url) => this.#ask(url, (keys) => Response.json(keySet.parse(keys))),
    });
  }

  #discover(): Promise<string> {
    const { issuer } = this.settings;
    return this.#ask(`${issuer.replace(/\/$/, "")}/.well-known/openid-configuration`, (body) => {
      const document = discovery.parse(body);
      if (document.issuer !== issuer) throw new Error(`It calls itself ${document.issuer}.`);
      return document.jwks_uri;
    });
  }

  async #ask<Result>(url: string, read: (body: unknown) => Result): Promise<Result> {
    if (Date.now() - this.#failedAt < REFETCH_AFTER_MS) throw new Error("It failed a moment ago.");
    try {
      const response = await proxiedFetch(url, {
        redirect: "error",
        signal: AbortSignal.timeout(ISSUER_TIMEOUT_MS),
      });
      const body = await response.text();
      if (!response.ok) throw new Error(`It answered HTTP ${response.status}.`);
      return read(JSON.parse(body));
    } catch (error) {
      this.#failedAt = Date.now();
      this.logger.warn({ err: error, url }, "The OIDC issuer's keys cannot be had.");
      throw error;
    }
  }
}
