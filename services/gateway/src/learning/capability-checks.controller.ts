import { Controller, Inject } from "@nestjs/common";
import type { Messenger } from "@reprise/bus";
import { executorQueries } from "@reprise/contracts";
import { shared } from "@reprise/platform/nest";
import { z } from "zod";
import { Route } from "../routing/route-decorator.ts";
import { type Call, type Reply, route } from "../routing/route.ts";

const { checkCapability } = executorQueries;
/** A check may be made twice, each time with a preview of 20 s and two type checks. */
const EXECUTOR_WAIT = { retryForMs: 10_000, timeoutMs: 90_000 };

const check = route({
  method: "POST",
  path: "/v1/capabilities/:name/check",
  role: "agent",
  summary: "Type-checks and previews a capability, with no write sent, and marks or restores it",
  params: z.object({ name: z.string() }),
  body: checkCapability.request.pick({ previewImports: true }).strict(),
  reply: checkCapability.reply,
});

@Controller()
export class CapabilityChecksController {
  constructor(@Inject(shared("messenger")) private readonly messenger: Messenger) {}

  @Route(check)
  check({ who: { tenant }, params: { name }, body }: Call<typeof check>): Promise<Reply<typeof check>> {
    return this.messenger.ask(checkCapability, { ...body, tenant, name }, EXECUTOR_WAIT);
  }
}
