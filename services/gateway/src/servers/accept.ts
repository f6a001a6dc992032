import { type CatalogueServer, type Principal, RefusedError } from "@reprise/contracts";
import { claimOf, type Control, type SeenTools } from "@reprise/control";

function changedMeanwhile(server: string): RefusedError {
  return new RefusedError(
    "stale_version",
    `The tools of ${server} have changed since you were shown them, so nothing was accepted. Review them again.`,
  );
}

/**
 * Gives the server's changed tools their permissions, for the definitions that `version` names and no others.
 * `seenBefore` was read before `server`, so a tool that has called itself a write since then shows as a difference.
 */
export async function acceptChanges(
  control: Control,
  by: Principal,
  { name: server, tools, reviewVersion }: CatalogueServer,
  version: string,
  seenBefore: SeenTools,
): Promise<string[]> {
  const changed = tools.filter(({ awaitingReview }) => awaitingReview);
  if (changed.length === 0) return [];
  if (version !== reviewVersion) throw changedMeanwhile(server);
  const reads = changed.filter(({ awaitingReview }) => awaitingReview?.includes("read_hint"));
  await control.seenTools.update(by.tenant, (seen) => {
    if (reads.length === 0) return undefined;
    if (reads.some(({ name }) => seen.get(server)?.get(name) !== seenBefore.get(server)?.get(name)))
      throw changedMeanwhile(server);
    return { type: "reads.accepted", by, server, tools: reads.map(({ name, digest }) => ({ name, digest })) };
  });
  for (const tool of changed) {
    const accepted = { by, tool: tool.id, digest: tool.digest, claim: claimOf(tool) };
    // What was forgotten meanwhile stays forgotten.
    await control.policy.update(by.tenant, (amendments) => {
      const amendment = amendments.get(tool.id)?.amendment;
      if (!amendment || !tool.awaitingReview?.includes(amendment)) return undefined;
      return { type: "policy.amended", amendment, ...accepted };
    });
    if (tool.awaitingReview?.includes("saved_rules"))
      await control.policy.update(by.tenant, () => ({ type: "rules.accepted", ...accepted }));
  }
  return changed.map(({ id }) => id);
}
