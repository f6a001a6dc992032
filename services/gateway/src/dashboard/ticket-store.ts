// Sign-in codes and sessions, kept where every replica finds them.
import { createHmac, randomBytes } from "node:crypto";
import type { Records } from "@reprise/bus";
import { instant, type Principal, role } from "@reprise/contracts";
import { z } from "zod";
import { seal, unseal } from "../access/sealing.ts";

/** Of each kind, for one key or token subject in one role. One more ends the oldest. */
export const TICKETS_MAX = 20;

const FORMAT = 1;
const SECRET_BYTES = 24;
const TICKET = /^([a-z0-9][a-z0-9-]{0,62})\.([\w-]{16})\.[\w-]{32}$/;

const contents = z.object({ credential: z.string(), role });
/** The key or token that a ticket stands for, and the most that it may do with it. */
export type TicketContents = z.infer<typeof contents>;

const storedTicket = z.object({ id: z.string(), expiresAt: instant, sealed: z.string() });
type StoredTicket = z.infer<typeof storedTicket>;
const stored = z.object({ format: z.literal(FORMAT), passes: z.array(storedTicket) });

/** A ticket opens only together with the proof that it was issued with. */
export interface PresentedTicket {
  readonly ticket: string;
  readonly proof: string;
}

interface RecordKey {
  readonly tenant: string;
  readonly key: string;
}

export function randomSecret(): string {
  return randomBytes(SECRET_BYTES).toString("base64url");
}

/** What is stored is sealed under what only the browser holds, so not even the log and the secret key reveal it. */
export class TicketStore {
  readonly #kind: "code" | "session";
  readonly #records: Records;
  readonly #sessionKey: Buffer;

  constructor(kind: "code" | "session", records: Records, sessionKey: Buffer) {
    this.#kind = kind;
    this.#records = records;
    this.#sessionKey = sessionKey;
  }

  /** Gives the ticket. */
  async issue(who: Principal, credential: string, proof: string, expiresAt: number): Promise<string> {
    // The role is part of it, so that an agent which shares a person's key cannot crowd out their sessions.
    const holder = this.#derive("holder", who.id, who.role).toString("base64url", 0, 12);
    const presented = { ticket: `${who.tenant}.${holder}.${randomSecret()}`, proof };
    const sealed = this.#seal(presented, { credential, role: who.role });
    const added = { id: this.#idOf(presented), expiresAt, sealed };
    await this.#change(this.#place(who.tenant, holder), (passes) => [...passes, added].slice(-TICKETS_MAX));
    return presented.ticket;
  }

  async read(presented: PresentedTicket): Promise<TicketContents | undefined> {
    const place = this.#placeOf(presented);
    const id = this.#idOf(presented);
    const found = place && (await this.#load(place)).passes.find((one) => one.id === id);
    return found && this.#open(presented, found);
  }

  /** Reads and removes. Of several who try at once, on any replicas, one gets it. */
  async take(presented: PresentedTicket): Promise<TicketContents | undefined> {
    const place = this.#placeOf(presented);
    if (!place) return undefined;
    const id = this.#idOf(presented);
    const before = await this.#change(place, (passes) =>
      passes.some((one) => one.id === id) ? passes.filter((one) => one.id !== id) : undefined,
    );
    const found = before.find((one) => one.id === id);
    return found && this.#open(presented, found);
  }

  async #load({ tenant, key }: RecordKey): Promise<{ passes: StoredTicket[]; revision: number }> {
    const record = await this.#records.get(tenant, key);
    const passes = record ? stored.parse(JSON.parse(record.value)).passes : [];
    return { passes: passes.filter((one) => one.expiresAt > Date.now()), revision: record?.revision ?? 0 };
  }

  /** Gives the tickets that the change was made to. */
  async #change(
    place: RecordKey,
    change: (passes: StoredTicket[]) => StoredTicket[] | undefined,
  ): Promise<StoredTicket[]> {
    for (;;) {
      const { passes, revision } = await this.#load(place);
      const changed = change(passes);
      if (!changed) return passes;
      const value = JSON.stringify({ format: FORMAT, passes: changed });
      if ((await this.#records.put(place.tenant, place.key, value, revision)) !== undefined) return passes;
    }
  }

  #place(tenant: string, holder: string): RecordKey {
    return { tenant, key: `dashboard.${this.#kind}.${holder}` };
  }

  #placeOf({ ticket }: PresentedTicket): RecordKey | undefined {
    const [, tenant, holder] = TICKET.exec(ticket) ?? [];
    return tenant === undefined || holder === undefined ? undefined : this.#place(tenant, holder);
  }

  #derive(...parts: string[]): Buffer {
    const input = JSON.stringify(["dashboard", this.#kind, ...parts]);
    return createHmac("sha256", this.#sessionKey).update(input).digest();
  }

  #idOf({ ticket, proof }: PresentedTicket): string {
    return this.#derive("id", ticket, proof).toString("base64url");
  }

  #seal({ ticket, proof }: PresentedTicket, secret: TicketContents): string {
    return seal(this.#derive("seal", ticket, proof), JSON.stringify(secret));
  }

  #open({ ticket, proof }: PresentedTicket, { sealed }: StoredTicket): TicketContents {
    return contents.parse(JSON.parse(unseal(this.#derive("seal", ticket, proof), sealed)));
  }
}
