import {
  type ExposedCall,
  type ExposedCallRequest,
  noSuchRun,
  type OwnRun,
  type Principal,
  RefusedError,
  type RunView,
} from "@reprise/contracts";
import type { Control } from "@reprise/control";
import type { Journal } from "@reprise/journal";
import type { RunState } from "@reprise/run";
import { isJsonObject, type JsonObject } from "@reprise/util/json";
import { pathOfTool } from "@reprise/util/tool-names";
import type { RecentJournals } from "../runs/recent-journals.ts";
import type { Runs } from "../runs/runs.ts";
import { DEFAULT_OPTIONS } from "../runs/submission.ts";
import { activityOf } from "./activity.ts";
import { exposedByName } from "./exposed-tools.ts";
import type { UnansweredRequests, Wait } from "./unanswered-requests.ts";

interface Dependencies {
  readonly control: Control;
  readonly runs: Runs;
  readonly recent: RecentJournals;
  readonly unanswered: UnansweredRequests;
}

const memberOf = (name: string): string =>
  /^[a-z_]\w*$/i.test(name) ? `.${name}` : `[${JSON.stringify(name)}]`;

/** From the journal, since a program is given only the text of a result that is an error. */
function resultOfCall({ calls }: RunState): JsonObject | undefined {
  const outcome = calls.first()?.outcome;
  const result = outcome?.kind === "value" ? outcome.value : outcome?.result;
  return isJsonObject(result) ? result : undefined;
}

/** Calls exposed tools, each in a run of its own, and gives a key the outcomes of its runs. */
export class ToolCalls {
  constructor(private readonly deps: Dependencies) {}

  async call(
    by: Principal,
    { name, arguments: args = {} }: ExposedCallRequest,
    wait: Wait & { idempotencyKey?: string | undefined },
  ): Promise<ExposedCall> {
    const { control, runs, recent, unanswered } = this.deps;
    // A denied tool gets its run too, which records the attempt and says why it was refused.
    const tool = exposedByName(await control.catalogue.latest(by.tenant)).get(name);
    if (!tool) throw new RefusedError("not_found", "No tool is exposed under that name.");
    const earlier = await unanswered.runOf(by, [tool.id, args], {});
    if (earlier) return { joined: earlier.id };
    const code = `return await mcp${memberOf(tool.server)}${memberOf(tool.name)}(args, { raw: true });`;
    // There is no intent to discover tools by.
    const { tools } = await control.defaults.current(by.tenant);
    const options = tools === "discovered" ? { ...DEFAULT_OPTIONS, tools: [tool.id] } : undefined;
    const run = await runs.submit(by, { code, args, options, exposedTool: tool.id }, wait);
    if (run.endedAt === undefined) await unanswered.keep(by, [tool.id, args], run.id);
    return this.#describe(run, await recent.find(by.tenant, run.id));
  }

  /** Once the outcome of an exposed call has been given, the same call is a new one. */
  async collect(by: Principal, run: string, wait: Wait): Promise<OwnRun> {
    const { runs, recent, unanswered } = this.deps;
    const { submission } = (await recent.find(by.tenant, run)).state;
    if (submission.by.id !== by.id) throw noSuchRun(run);
    const view = await runs.view(by, run, wait);
    if (view.endedAt !== undefined && submission.exposedTool !== undefined)
      await unanswered.forget(by, [submission.exposedTool, submission.args], run);
    return this.#describe(view, await recent.find(by.tenant, run));
  }

  async #describe(run: RunView, { state, events }: Journal): Promise<OwnRun> {
    const { tenant, exposedTool } = state.submission;
    const described = {
      run,
      activity: activityOf(state),
      updatedAt: events.at(-1)?.at ?? run.createdAt,
      hasAskedAgent: state.decisions.some(({ decision }) => decision.audience === "agent"),
    };
    if (exposedTool === undefined) return described;
    const [server = ""] = pathOfTool(exposedTool);
    const exposed = exposedByName(await this.deps.control.catalogue.current(tenant));
    const outputSchema = exposed.values().find(({ id }) => id === exposedTool)?.outputSchema;
    const result = run.endedAt === undefined ? undefined : resultOfCall(state);
    return { ...described, exposed: { server, outputSchema, result } };
  }
}
