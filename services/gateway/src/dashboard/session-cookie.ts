import { createHmac } from "node:crypto";
import type { CookieOptions, Request, Response } from "express";

function optionsFor({ headers }: Request): CookieOptions {
  // Behind a proxy that ends TLS, only the page's origin shows that the browser speaks HTTPS.
  const secure = headers.origin?.startsWith("https:") === true;
  return { httpOnly: true, sameSite: "strict", path: "/v1", secure };
}

export class SessionCookie {
  /** Browsers share cookies between ports, so each installation on a machine needs a name of its own. */
  readonly #name: string;

  constructor(sessionKey: Buffer) {
    const installation = createHmac("sha256", sessionKey).update("dashboard cookie").digest("hex");
    this.#name = `reprise_${installation.slice(0, 8)}`;
  }

  read({ headers }: Request): string {
    const pairs = (headers.cookie ?? "").split(";").map((pair) => pair.trim().split("="));
    return pairs.find(([name]) => name === this.#name)?.[1] ?? "";
  }

  set(response: Response, ticket: string, maxAge: number): void {
    response.cookie(this.#name, ticket, { ...optionsFor(response.req), maxAge });
  }

  clear(response: Response): void {
    response.clearCookie(this.#name, optionsFor(response.req));
  }
}
