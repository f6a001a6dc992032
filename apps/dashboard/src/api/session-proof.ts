// The half of a session that the page keeps. Unlike the cookie, it is not shared with other ports of this host.
const STORAGE_KEY = "reprise.session";

export function proofHeader(): Record<string, string> {
  const proof = localStorage.getItem(STORAGE_KEY);
  return proof === null ? {} : { "reprise-session": proof };
}

export function keepProof(proof: string): void {
  localStorage.setItem(STORAGE_KEY, proof);
}

export function dropProof(): void {
  localStorage.removeItem(STORAGE_KEY);
}

/** When another tab signs in or out. */
export function onProofChange(listener: () => void): void {
  addEventListener("storage", ({ key }) => {
    if (key === STORAGE_KEY) listener();
  });
}
