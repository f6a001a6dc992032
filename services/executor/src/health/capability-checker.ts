import { randomBytes } from "node:crypto";
import type { Messenger } from "@reprise/bus";
import { type Config, defaultTimeZone } from "@reprise/config";
import {
  type Capability,
  type CapabilityCheck,
  type CheckReport,
  compilerQueries,
  defaultsOf,
  learnerQueries,
  type ReplyOf,
  RefusedError,
  runOptions,
  type Submission,
  UNKNOWN_NAME_ERROR,
} from "@reprise/contracts";
import {
  basisOfCheck,
  brokenCallee,
  changedTools,
  type Control,
  downServerOf,
  isCheckDue,
  type Surroundings,
  withCallees,
} from "@reprise/control";
import { type Journals, unlessErased } from "@reprise/journal";
import type { Compiler } from "@reprise/platform/compiling";
import type { JsonObject } from "@reprise/util/json";
import { clip } from "@reprise/util/styled-text";
import { lookUp } from "@reprise/util/tool-names";
import type { Previewer } from "../preview/previewer.ts";
import type { Toolbox } from "../tools/toolbox.ts";
import { isReshaped, resultSchemas } from "./result-schemas.ts";
import { broken, graverOf, inconclusive, previewVerdict, typeVerdict, type Verdict } from "./verdict.ts";

const MESSAGE_CHARS_MAX = 500;
const SERVICE_WAIT = { retryForMs: 5000, timeoutMs: 15_000 };
const NOT_TYPE_CHECKED = "Its type check did not end in time.";

interface Dependencies extends Pick<Config, "limits" | "timeZone"> {
  readonly control: Control;
  readonly messenger: Messenger;
  readonly journals: Journals;
  readonly compiler: Compiler;
  readonly previewer: Previewer;
  readonly toolbox: Toolbox;
}

interface Request {
  readonly tenant: string;
  readonly name: string;
  readonly previewImports?: boolean;
}

interface Subject extends Request, Surroundings {
  readonly capability: Capability;
}

/** Type-checks and previews a capability, and tells the learner. No run is made, so nothing is counted or learned. */
export class CapabilityChecker {
  readonly #dependencies: Dependencies;

  constructor(dependencies: Dependencies) {
    this.#dependencies = dependencies;
  }

  async checkOnRequest(request: Request): Promise<CheckReport> {
    await this.#dependencies.toolbox.published(request.tenant);
    const subject = await this.#find(request);
    if (typeof subject === "string") throw new RefusedError("not_found", subject);
    return this.#checkAndRecord(subject);
  }

  /** Another replica may have made the check already. */
  async checkIfDue(request: Request): Promise<void> {
    const subject = await this.#find(request);
    if (typeof subject !== "string" && isCheckDue(subject.capability, subject))
      await this.#checkAndRecord(subject);
  }

  async #find(request: Request): Promise<Subject | string> {
    const { tenant, name } = request;
    const { control } = this.#dependencies;
    const [catalogue, capabilities] = await Promise.all([
      control.catalogue.latest(tenant),
      control.capabilities.latest(tenant),
    ]);
    const lookup = lookUp(capabilities, name, "capability");
    return lookup.kind === "found"
      ? { ...request, name: lookup.found.name, capability: lookup.found, catalogue, capabilities }
      : lookup.message;
  }

  async #checkAndRecord(first: Subject): Promise<CheckReport> {
    const { messenger, toolbox } = this.#dependencies;
    const { tenant, name, previewImports } = first;
    let check = await this.#check(first);
    // A preview starts an idle server, which may then list other tools. A type check's worker may have been starting.
    await toolbox.published(tenant);
    const second = await this.#find(first);
    if (typeof second === "string") throw new RefusedError("not_found", second);
    if (basisOfCheck(second.capability, second) !== check.basis || check.message === NOT_TYPE_CHECKED)
      check = await this.#check(second);
    const server = check.outcome === "broken" ? undefined : downServerOf(second.capability, second.catalogue);
    if (server !== undefined) {
      const verified = check.verified === "nothing" ? "nothing" : "types";
      const verdict = inconclusive(`The server ${server} is down.`, verified);
      check = { ...verdict, at: check.at, basis: check.basis, awaitsServer: true };
    }
    return messenger.ask(
      learnerQueries.recordCheck,
      { tenant, name, check: { ...check, ...(previewImports && { wasAskedFor: true }) } },
      SERVICE_WAIT,
    );
  }

  async #check(subject: Subject): Promise<CapabilityCheck> {
    const { message, ...verdict } = await this.#judge(subject);
    return {
      ...verdict,
      message: message && clip(message, MESSAGE_CHARS_MAX),
      at: Date.now(),
      basis: basisOfCheck(subject.capability, subject),
    };
  }

  async #judge(subject: Subject): Promise<Verdict> {
    const { compiler, previewer } = this.#dependencies;
    const { capability, catalogue } = subject;
    const callee = brokenCallee(capability, subject.capabilities);
    if (callee) return broken({ message: `It calls ${callee.name}, which is broken.` }, "nothing");
    const obstacle = await this.#whyNotPreviewed(subject);
    const submission = this.#submissionOf(subject);
    const program = { kind: "code", code: capability.code } as const;
    const compiled = await compiler.compile(submission, program);
    if (compiled.kind === "refused") {
      const isGone = compiled.error.name === UNKNOWN_NAME_ERROR && !downServerOf(capability, catalogue);
      return isGone ? broken(compiled.error, "nothing") : inconclusive(compiled.error.message, "nothing");
    }

    const declared = await this.#diagnose(subject);
    const isMistaken = declared.diagnostics.some(({ severity }) => severity === "error");
    const findings = isMistaken || obstacle ? undefined : await previewer.findingsOf(submission, program);
    const results = resultSchemas(findings?.requested ?? []);
    const observed = Object.keys(results).length > 0 ? await this.#diagnose(subject, results) : declared;
    const tools = catalogue.flatMap((server) => server.tools);
    const ofTypes = typeVerdict({
      declared: declared.diagnostics,
      observed: observed.diagnostics,
      changedTools: changedTools(capability, catalogue),
      sampledTools: tools.flatMap(({ id, outputSchema }) =>
        !outputSchema && Object.hasOwn(results, id) ? id : [],
      ),
      reshapedTools: observed.diagnostics.length > 0 ? await this.#reshapedTools(subject, results) : [],
      hasThrown: findings?.error?.name === "TypeError",
    });
    const ofPreview = findings ? previewVerdict(findings, tools) : inconclusive(obstacle ?? "");
    const verdict = graverOf(ofTypes, ofPreview);
    const isPartial = declared.isPartial || observed.isPartial;
    return isPartial && verdict.outcome !== "broken" ? inconclusive(NOT_TYPE_CHECKED, "nothing") : verdict;
  }

  async #reshapedTools(
    { tenant, capability }: Subject,
    results: Record<string, JsonObject>,
  ): Promise<string[]> {
    if (capability.source === "imported") return [];
    const journal = await this.#dependencies.journals
      .load({ tenant, run: capability.fromRun })
      .catch(unlessErased);
    const original = resultSchemas([...(journal?.state.calls.values() ?? [])]);
    return Object.keys(results).filter((id) => isReshaped(original[id], results[id]));
  }

  async #whyNotPreviewed(subject: Subject): Promise<string | undefined> {
    const { tenant, name, previewImports, capability, capabilities } = subject;
    const required = capability.parameters.find((it) => it.default === undefined && !it.optional);
    if (required) return `It cannot be previewed, because the parameter "${required.name}" has no default.`;
    if (previewImports || !capabilities.some(({ source }) => source === "imported")) return undefined;
    const unasked = await this.#dependencies.messenger.ask(
      learnerQueries.unaskedImport,
      { tenant, name },
      SERVICE_WAIT,
    );
    return (
      unasked.name &&
      `It was not previewed, because ${unasked.name} was imported, and nobody has run it or asked for its check.`
    );
  }

  #diagnose(
    { tenant, capability: { code } }: Subject,
    results?: Record<string, JsonObject>,
  ): Promise<ReplyOf<typeof compilerQueries.check>> {
    const { messenger, limits } = this.#dependencies;
    const request = { tenant, program: { kind: "code", code } as const, limits, results };
    return messenger.ask(compilerQueries.check, request, SERVICE_WAIT);
  }

  /** It is nobody's, so it uses nobody's sign-in. */
  #submissionOf({ tenant, capability, capabilities }: Subject): Submission {
    const reached = withCallees(capability, capabilities);
    const tools = reached.some(({ isOpen }) => isOpen) ? undefined : reached.flatMap((each) => each.tools);
    return {
      tenant,
      run: randomBytes(12).toString("hex"),
      at: Date.now(),
      by: { tenant, id: "reprise:capability-check", role: "agent" },
      source: { kind: "capability", name: capability.name },
      args: defaultsOf(capability.parameters),
      options: runOptions.parse({ tools }),
      limits: this.#dependencies.limits,
      timeZone: defaultTimeZone(this.#dependencies),
      requestDigest: "",
    };
  }
}
