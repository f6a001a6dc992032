import { Controller, Inject } from "@nestjs/common";
import { type Preview, previewView, runRequest } from "@reprise/contracts";
import { z } from "zod";
import { ofRun } from "../routing/parameters.ts";
import { Route } from "../routing/route-decorator.ts";
import { type Call, route } from "../routing/route.ts";
import { Previews } from "./previews.ts";

// `Previews` counts them against the quotas, for MCP too.
const givesPreview = { method: "POST", unmetered: true, reply: previewView } as const;

const ofDecision = route({
  ...givesPreview,
  role: "approver",
  path: "/v1/runs/:run/decisions/:decision/preview",
  summary: "Lists the gated calls that would follow an approval's own. The answer can approve them too",
  params: ofRun.extend({ decision: z.string() }),
});

const dryRun = route({
  ...givesPreview,
  role: "agent",
  path: "/v1/previews",
  summary: "Lists the writes that a program would make, and sends none",
  body: runRequest,
});

@Controller()
export class PreviewsController {
  constructor(@Inject(Previews) private readonly previews: Previews) {}

  @Route(ofDecision)
  ofDecision({ who, params }: Call<typeof ofDecision>): Promise<Preview> {
    return this.previews.ofDecision(who, params.run, params.decision);
  }

  @Route(dryRun)
  dryRun({ who, body }: Call<typeof dryRun>): Promise<Preview> {
    return this.previews.dryRun(who, body);
  }
}
