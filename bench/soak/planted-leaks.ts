// Leftovers made on purpose. The probe plants the leak of memory.
import { until } from "@reprise/testing";
import { tenantWithLab } from "../support/lab-tenant.ts";
import type { Deployment } from "./deployment.ts";

const STUCK_RUNS = 6;

/** Gives what lets the stuck runs go. */
export async function plantLeaks({ lab, operator }: Deployment): Promise<() => void> {
  // A tenant that the verdict does not know of has consumers and subscriptions.
  await (await tenantWithLab(operator, lab)).run("return 1;");
  // Each of these keeps its isolate, its hand-off, and a stdio server of its own.
  const code = `await mcp.own.list_allowed_directories(); await mcp.lab.say({ text: "stuck" });`;
  const release = lab.hold("say");
  await Promise.all(Array.from({ length: STUCK_RUNS }, () => operator.submit({ code })));
  await until(() => lab.calls.filter(({ tool }) => tool === "say").length >= STUCK_RUNS);
  return release;
}
