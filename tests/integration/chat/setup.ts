import type { ChatReply } from "@reprise/contracts";
import { type ModelMove, ScriptedModel } from "@reprise/testing";
import { beforeEach } from "vitest";
import { shared, sharedSystem } from "../../support/shared.ts";
import { CORE_SERVICES, WAIT } from "../../support/system.ts";

export const CHAT_SERVICES = [...CORE_SERVICES, "agent"] as const;

type Models = Record<"a" | "b" | "c", ScriptedModel>;

export function entryOf(model: ScriptedModel, name: string): object {
  return { url: model.url, model: `model-${name}` };
}

/** A reply that does not come until the test gives it. */
export function heldReply(): { line: () => Promise<ModelMove>; give: (move: ModelMove) => void } {
  const { promise, resolve } = Promise.withResolvers<ModelMove>();
  return { line: () => promise, give: resolve };
}

/** One system for a file, with the scripted nodes a, b and c. Each test finds their scripts empty. */
export async function chatSystem(
  options: {
    config?: (models: Models) => { models?: object; chat?: object; oidc?: object };
    natsUrl?: string;
  } = {},
) {
  const listen = async () => shared(await new ScriptedModel().listen());
  const nodes: Models = { a: await listen(), b: await listen(), c: await listen() };
  const models = Object.fromEntries(Object.entries(nodes).map(([name, node]) => [name, entryOf(node, name)]));
  const given = options.config?.(nodes);
  const config = { models, ...given, chat: { learnerWaitMs: 0, ...given?.chat } };
  const system = await sharedSystem({ services: CHAT_SERVICES, config, natsUrl: options.natsUrl });
  beforeEach(() => Object.values(nodes).forEach((node) => node.script()));
  return {
    ...system,
    ...nodes,
    final: (reply: ChatReply) => system.client.chatReply(reply, { ...WAIT, until: "ended" }),
  };
}
