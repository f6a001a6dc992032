import { expect, onTestFinished, test } from "vitest";
import type { UpstreamSession } from "./session.ts";
import { Supervisor } from "./supervisor.ts";

test("a sign-in during a listing that is then refused has the tools listed without a back-off", async () => {
  const session = {
    isOpen: true,
    about: { capabilities: {} },
    listTools: async () => [],
    close: async () => {},
  };
  const refusal = Promise.withResolvers<UpstreamSession>();
  const openings = [refusal.promise, Promise.resolve(session as unknown as UpstreamSession)];
  const statuses: string[] = [];
  const supervisor = new Supervisor({
    open: () => openings.shift()!,
    onState: ({ status }) => statuses.push(status),
    warn: () => {},
    keepsSession: true,
    isCostlyToStart: false,
    changeDelayMs: 0,
    idleMs: 0,
    isInUse: () => false,
  });
  onTestFinished(() => supervisor.stop());

  void supervisor.refresh();
  const refreshed = supervisor.refreshAfterChange();
  refusal.reject(new Error("It needs a sign-in."));
  await refreshed;

  expect(statuses).toEqual(["down", "up"]);
});
