import { Controller, Inject } from "@nestjs/common";
import {
  completenessReport,
  type CompletenessReport,
  exportedRun,
  replayReport,
  type ReplayReport,
} from "@reprise/contracts";
import { z } from "zod";
import { moment, ofRun } from "../routing/parameters.ts";
import { Route } from "../routing/route-decorator.ts";
import { type Call, route } from "../routing/route.ts";
import { sendStream } from "../routing/streams.ts";
import { Audit } from "./audit.ts";
import { refOf } from "../runs/find-journal.ts";

const JSON_LINES = "application/jsonl";

const until = z.number().int().nonnegative().optional().describe("Also shows the state after this entry");

const replay = route({
  method: "POST",
  path: "/v1/runs/:run/replay",
  idempotent: true,
  role: "agent",
  summary: "Runs a run again from its journal, calling nothing",
  params: ofRun,
  body: z.strictObject({ until }),
  reply: replayReport,
});

const replayExported = route({
  method: "POST",
  path: "/v1/replays",
  idempotent: true,
  role: "agent",
  summary: "Replays one run of an export, given its line",
  body: exportedRun
    .partial()
    .extend({ batches: exportedRun.shape.batches.min(1), until })
    .strict(),
  reply: replayReport,
});

const exportRun = route({
  method: "GET",
  path: "/v1/runs/:run/export",
  role: "agent",
  summary: "Exports a run's journal",
  params: ofRun,
  streams: JSON_LINES,
});

const exportPeriod = route({
  method: "GET",
  path: "/v1/export",
  role: "approver",
  summary: "Exports the journals of the runs submitted in a period, oldest first",
  query: z.strictObject({ from: moment.optional(), to: moment.optional() }),
  streams: JSON_LINES,
});

const verifyPeriod = route({
  method: "GET",
  path: "/v1/completeness",
  role: "approver",
  summary: "Checks that the runs submitted in a period are all there, apart from recorded removals",
  query: z.strictObject({
    from: moment.optional(),
    to: moment.optional(),
    head: z.string().optional().describe("A page that the ledger must still have, from an earlier check"),
    signer: z.string().optional().describe("The fingerprint of the key that must have signed everything"),
  }),
  reply: completenessReport,
});

@Controller()
export class AuditController {
  constructor(@Inject(Audit) private readonly audit: Audit) {}

  @Route(replay)
  replay({ who, params, body }: Call<typeof replay>): Promise<ReplayReport> {
    const { tenant, run } = refOf(who.tenant, params.run);
    return this.audit.replay({ tenant, journal: { run }, until: body.until });
  }

  @Route(replayExported)
  replayExported({ who, body }: Call<typeof replayExported>): Promise<ReplayReport> {
    return this.audit.replay({ tenant: who.tenant, journal: { batches: body.batches }, until: body.until });
  }

  @Route(verifyPeriod)
  verifyPeriod({
    who,
    query: { from, to, ...expected },
  }: Call<typeof verifyPeriod>): Promise<CompletenessReport> {
    return this.audit.verifyPeriod(who.tenant, { from, to }, expected);
  }

  @Route(exportRun)
  async exportRun({ who, params, response }: Call<typeof exportRun>): Promise<void> {
    const lines = await this.audit.exportRun(who.tenant, params.run);
    await sendStream(response.attachment(`${params.run}.reprise.jsonl`), JSON_LINES, lines);
  }

  @Route(exportPeriod)
  async exportPeriod({ who, query, response }: Call<typeof exportPeriod>): Promise<void> {
    const lines = await this.audit.exportPeriod(who.tenant, query);
    await sendStream(response.attachment(`${who.tenant}.reprise.jsonl`), JSON_LINES, lines);
  }
}
