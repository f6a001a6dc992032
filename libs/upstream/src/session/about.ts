import { CONTENT_METHODS, type ServerAbout } from "@reprise/contracts";
import type { ListedTool } from "../call/call.ts";
import type { UpstreamClient } from "../call/client.ts";

const TITLE_CHARS_MAX = 200;
const INSTRUCTIONS_CHARS_MAX = 16_000;

const bounded = (text: string | undefined, charsMax: number): string | undefined =>
  text?.trim().slice(0, charsMax).toWellFormed() || undefined;

/** What the server said of itself in the handshake. */
export function aboutOf(client: UpstreamClient): ServerAbout {
  const { resources, prompts, completions } = client.getServerCapabilities() ?? {};
  const info = client.getServerVersion();
  const title = bounded(info?.description || info?.title, TITLE_CHARS_MAX);
  const instructions = bounded(client.getInstructions(), INSTRUCTIONS_CHARS_MAX);
  return {
    ...(title && { title }),
    ...(instructions && { instructions }),
    capabilities: {
      resources: Boolean(resources),
      subscriptions: Boolean(resources?.subscribe),
      prompts: Boolean(prompts),
      completions: Boolean(completions),
    },
  };
}

/** The requests that read its content, as tools, so that policy, the journal and sessions treat them like any read. */
export function methodsOf({ capabilities }: ServerAbout): ListedTool[] {
  return (["resources", "prompts"] as const)
    .filter((capability) => capabilities[capability])
    .map((capability) => ({ ...CONTENT_METHODS[capability], hint: "read", isMethod: true }));
}
