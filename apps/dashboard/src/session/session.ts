import type { DashboardSession } from "@reprise/contracts";
import { request } from "../api/http.ts";
import { dropProof, keepProof, onProofChange } from "../api/session-proof.ts";
import { isBackFromIssuer, takeIssuerAnswer } from "./issuer.ts";
import { forgetKeptState } from "./kept-state.ts";

const HEADER_TEXT = /^[\x20-\x7e]+$/;

let linkProblem: string | undefined;

/** Whoever is signed in next must see nothing that was loaded for the last, or typed by them. */
function resetAndReload(): void {
  sessionStorage.clear();
  forgetKeptState();
  location.reload();
}

const codeInAddress = (): string | null => new URLSearchParams(location.hash.slice(1)).get("code");

async function begin(target: string, headers: Record<string, string>): Promise<void> {
  keepProof((await request<DashboardSession>("POST", target, { headers })).proof);
}

async function finishAtIssuer(): Promise<void> {
  try {
    await begin("/v1/session/issuer/callback", takeIssuerAnswer());
    resetAndReload();
  } catch (error) {
    linkProblem = (error as Error).message;
  }
}

/** Redeems the code of a sign-in link or of the issuer, if the page was opened with one. Call it before anything is drawn. */
export async function resumeSession(): Promise<void> {
  onProofChange(resetAndReload);
  addEventListener("hashchange", () => {
    if (codeInAddress() !== null) resetAndReload();
  });
  if (isBackFromIssuer()) return finishAtIssuer();
  const code = codeInAddress();
  if (code === null) return;
  history.replaceState(history.state, "", location.pathname + location.search);
  await begin("/v1/session/link", { "reprise-code": encodeURIComponent(code) }).catch((error: Error) => {
    linkProblem = error.message;
  });
}

export function problemWithLink(): string | undefined {
  return linkProblem;
}

export async function signIn(key: string): Promise<void> {
  if (!HEADER_TEXT.test(key)) throw new Error("A key has only ASCII characters. Copy it again.");
  await begin("/v1/session", { authorization: `Bearer ${key}` });
  resetAndReload();
}

export async function signOut(): Promise<void> {
  // Without its proof the session cannot be used, even if the gateway could not be told.
  await request("DELETE", "/v1/session").catch(() => {});
  dropProof();
  resetAndReload();
}
