// An answer's `remember`: what it changes in the policy.
import { createHash } from "node:crypto";
import { type DrawnRule, isLikeThis } from "@reprise/contracts";
import { claimShownAt, type Control } from "@reprise/control";
import type { AnswerRequest, RunState } from "@reprise/run";
import { sameJson } from "@reprise/util/json";
import { pathOfTool } from "@reprise/util/tool-names";

const HOUR_MS = 3_600_000;

type SavedRule = DrawnRule & { readonly digest: string };

/** By tool, as it was defined when the approver was shown it. */
export function digestsShown(state: RunState, decision: string): Map<string, string> {
  const calls = state.openDecisions.get(decision)?.calls ?? [];
  return new Map(calls.flatMap(({ tool, toolDigest }) => (toolDigest ? [[tool, toolDigest] as const] : [])));
}

export function rulesSavedBy(state: RunState, { decision, answer }: AnswerRequest): SavedRule[] {
  if (!isLikeThis(answer.remember)) return [];
  const digests = digestsShown(state, decision);
  return (state.openDecisions.get(decision)?.likeThis ?? []).flatMap((rule) => {
    const digest = digests.get(rule.tool);
    return digest === undefined ? [] : [{ ...rule, digest }];
  });
}

export async function remember(control: Control, state: RunState, request: AnswerRequest): Promise<void> {
  const { decision, by, answer } = request;
  const { tenant } = state.submission;
  const shownAt = state.decisions.get(decision)?.at ?? 0;
  const seen = await control.seenTools.latest(tenant);
  const claimOf = (tool: string) => {
    const [server = "", name = ""] = pathOfTool(tool);
    return claimShownAt(shownAt, seen.get(server)?.get(name));
  };

  for (const rule of rulesSavedBy(state, request)) {
    const id = createHash("sha256").update(rule.when).digest("hex").slice(0, 12);
    const savedAt = Date.now();
    const lasting = { ...rule, id, claim: claimOf(rule.tool) };
    const expiry = answer.remember === "calls_like_this_for_an_hour" && { expiresAt: savedAt + HOUR_MS };
    await control.policy.update(tenant, (amendments) =>
      amendments.get(rule.tool)?.rules?.some((known) => sameJson(known, lasting))
        ? undefined
        : { type: "rule.remembered", by, savedAt, ...lasting, ...expiry },
    );
  }

  const amendment = answer.remember;
  if (amendment === undefined || isLikeThis(amendment)) return;
  for (const [tool, digest] of digestsShown(state, decision)) {
    const remembered = { amendment, digest, claim: claimOf(tool) };
    await control.policy.update(tenant, (amendments) => {
      const { rules: _rules, ...known } = amendments.get(tool) ?? {};
      return sameJson(known, remembered) ? undefined : { type: "policy.amended", by, tool, ...remembered };
    });
  }
}
