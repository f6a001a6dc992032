// The key of the latest action on each subject, for as long as that action is not known to have been taken.
// It is in the tab's own storage, since a person whose reply was lost may well reload before trying again.
import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex, utf8ToBytes } from "@noble/hashes/utils.js";

interface Attempt {
  readonly key: string;
  /** The request itself may hold a secret. */
  readonly digest: string;
}

const slotOf = (subject: string): string => `reprise.attempt ${subject}`;
const digestOf = (key: string, request: string): string => bytesToHex(sha256(utf8ToBytes(key + request)));

function unconfirmed(subject: string): Attempt | null {
  return JSON.parse(sessionStorage.getItem(slotOf(subject)) ?? "null") as Attempt | null;
}

/** The same key for a retry, and a new one once something else has been asked of the subject. */
export function keyFor(subject: string, request: string): string {
  const earlier = unconfirmed(subject);
  if (earlier && earlier.digest === digestOf(earlier.key, request)) return earlier.key;
  // `randomUUID` and `subtle` are missing from a page that is served over plain HTTP.
  const key = crypto.getRandomValues(new Uint32Array(4)).join("-");
  const attempt: Attempt = { key, digest: digestOf(key, request) };
  sessionStorage.setItem(slotOf(subject), JSON.stringify(attempt));
  return key;
}

/** From now on, the same request is a new intention. */
export function retireKey(subject: string, key: string): void {
  if (unconfirmed(subject)?.key === key) sessionStorage.removeItem(slotOf(subject));
}
