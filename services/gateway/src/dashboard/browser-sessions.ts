import type { Bus } from "@reprise/bus";
import { type DashboardSession, type Principal, RefusedError, type SignInCode } from "@reprise/contracts";
import type { Request, Response } from "express";
import type { Access } from "../access/access.ts";
import { withRoleAtMost } from "../access/permissions.ts";
import { SessionCookie } from "./session-cookie.ts";
import { type PresentedTicket, randomSecret, type TicketContents, TicketStore } from "./ticket-store.ts";

export const CODE_TTL_MS = 10 * 60_000;
export const SESSION_TTL_MS = 12 * 3_600_000;

const PROOF_HEADER = "reprise-session";
const NO_PROOF = "";

interface Dependencies {
  readonly bus: Bus;
  readonly sessionKey: Buffer;
  readonly access: Access;
}

/**
 * A session is a cookie, which scripts cannot read, and a proof, which the page keeps and sends as a header. The
 * cookie alone would not do: browsers send it to every port of a host, and count those ports as one site.
 */
export class BrowserSessions {
  readonly #access: Access;
  readonly #codes: TicketStore;
  readonly #sessions: TicketStore;
  readonly #cookie: SessionCookie;

  constructor({ bus, sessionKey, access }: Dependencies) {
    this.#access = access;
    this.#codes = new TicketStore("code", bus.records, sessionKey);
    this.#sessions = new TicketStore("session", bus.records, sessionKey);
    this.#cookie = new SessionCookie(sessionKey);
  }

  async issueCode(who: Principal, credential: string): Promise<SignInCode> {
    const expiresAt = Date.now() + CODE_TTL_MS;
    return { code: await this.#codes.issue(who, credential, NO_PROOF, expiresAt), expiresAt };
  }

  async redeem(code: string, response: Response): Promise<DashboardSession> {
    const contents = await this.#codes.take({ ticket: code, proof: NO_PROOF });
    if (!contents) {
      throw new RefusedError("unauthenticated", "This link has been used, or has expired. Get a new one.");
    }
    return this.begin(await this.#holderOf(contents), contents.credential, response);
  }

  async begin(who: Principal, credential: string, response: Response): Promise<DashboardSession> {
    const proof = randomSecret();
    const expiresAt = Date.now() + SESSION_TTL_MS;
    const ticket = await this.#sessions.issue(who, credential, proof, expiresAt);
    this.#cookie.set(response, ticket, SESSION_TTL_MS);
    return { proof, who, expiresAt };
  }

  /** Nothing if the request claims no session. */
  async authenticate(request: Request): Promise<Principal | undefined> {
    if (request.get(PROOF_HEADER) === undefined) return undefined;
    const contents = await this.#sessions.read(this.#presentedBy(request));
    if (!contents) throw new RefusedError("unauthenticated", "The session has ended. Sign in again.");
    return this.#holderOf(contents);
  }

  async end(response: Response): Promise<void> {
    await this.#sessions.take(this.#presentedBy(response.req));
    this.#cookie.clear(response);
  }

  #presentedBy(request: Request): PresentedTicket {
    return { ticket: this.#cookie.read(request), proof: request.get(PROOF_HEADER) ?? NO_PROOF };
  }

  /** The credential is checked every time, so whatever ends it ends its sessions too. */
  async #holderOf({ credential, role }: TicketContents): Promise<Principal> {
    return withRoleAtMost(await this.#access.authenticate(credential), role);
  }
}
