interface Attempt {
  readonly request: string;
  readonly key: string;
}

/** The latest action on each subject, for as long as it is not known to have been taken. */
const unconfirmed = new Map<string, Attempt>();

/** The same key for a retry, and a new one once something else has been asked of the subject. */
export function keyFor(subject: string, request: string): string {
  const earlier = unconfirmed.get(subject);
  if (earlier?.request === request) return earlier.key;
  // `randomUUID` is missing from a page that is served over plain HTTP.
  const key = crypto.getRandomValues(new Uint32Array(4)).join("-");
  unconfirmed.set(subject, { request, key });
  return key;
}

/** From now on, the same request is a new intention. */
export function retireKey(subject: string, key: string): void {
  if (unconfirmed.get(subject)?.key === key) unconfirmed.delete(subject);
}
