import { type Discovered, whyNotReadOnly } from "@reprise/contracts";
import type { TenantView } from "../projection/tenant-view.ts";
import type { Query } from "../retrieval/ranker.ts";
import { intentSimilarity } from "../retrieval/similarity.ts";
import { asksOtherAction } from "../text/actions.ts";
import { topicOf } from "../text/topic.ts";
import { termsOf, wordsOf } from "../text/words.ts";
import { isFixedOnOther } from "./fixed-subject.ts";
import { sharedWords } from "./reasons.ts";

/** The active capabilities that ask for what this intent asks for, best first. */
export function findCapabilities(
  view: TenantView,
  query: Pick<Query, "intent"> & { readonly topic: Query },
  threshold: number,
): Discovered["capabilities"] {
  const words = wordsOf(query.topic.intent);
  const found = view.capabilities.flatMap((capability) => {
    const { intent, name } = capability;
    const isNamed = query.intent === name;
    const topic = topicOf(intent);
    const score = isNamed
      ? 1
      : intentSimilarity(query.topic, { intent: topic, vector: view.vectorOf(topic) }, threshold);
    if (score === undefined) return [];
    // A read of the wrong thing costs little, and its fixed texts are often a query that other words ask for too.
    const isOtherJob = isFixedOnOther(capability, query.intent) || asksOtherAction(query.intent, intent);
    if (!isNamed && isOtherJob && whyNotReadOnly(capability, view)) return [];
    const terms = new Set(termsOf(intent));
    const shared = new Set(words.filter(({ term }) => terms.has(term)).map(({ text }) => text));
    const reason = isNamed ? "has this name" : `similarity of its intent: ${score.toFixed(2)}`;
    return [{ ...capability, score, reasons: [reason, ...sharedWords([...shared])] }];
  });
  return found.sort((a, b) => b.score - a.score);
}
