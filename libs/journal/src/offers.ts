// What each preview of a run offered for approval. They are kept on the log, so that any gateway can take the answer.
import type { Streams } from "@reprise/bus";
import { type Offer, offer, type RunRef } from "@reprise/contracts";
import { parseJson } from "@reprise/util/json";
import { giveWayIfLarge } from "@reprise/util/slicing";
import { offersSubject } from "./subjects.ts";

/** A run keeps its latest, and a preview that finds nothing new adds none. */
const OFFERS_MAX = 16;

/** The id leads, so that one is found without parsing the others. */
const prefixOf = (id: string): string => `${JSON.stringify(id)} `;

export class Offers {
  readonly #streams: Streams;

  constructor(streams: Streams) {
    this.#streams = streams;
  }

  async keep(ref: RunRef, offered: Offer): Promise<void> {
    const subject = offersSubject(ref);
    const prefix = prefixOf(offered.id);
    const kept = await this.#streams.readBackwards(subject, { limit: OFFERS_MAX });
    if (kept.some(({ payload }) => payload.startsWith(prefix))) return;
    await giveWayIfLarge(offered);
    await this.#streams.append(subject, prefix + JSON.stringify(offered));
    const oldest = kept[OFFERS_MAX - 1];
    if (oldest) await this.#streams.remove(subject, { before: oldest.sequence + 1 });
  }

  async find(ref: RunRef, id: string): Promise<Offer | undefined> {
    const prefix = prefixOf(id);
    const kept = await this.#streams.readBackwards(offersSubject(ref), { limit: OFFERS_MAX });
    const found = kept.find(({ payload }) => payload.startsWith(prefix));
    return found && offer.parse(parseJson(found.payload.slice(prefix.length)));
  }

  discard(ref: RunRef): Promise<void> {
    return this.#streams.purge(offersSubject(ref));
  }
}
