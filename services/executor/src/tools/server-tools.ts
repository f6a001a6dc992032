import { createHash } from "node:crypto";
import type { ServerEntry } from "@reprise/config";
import {
  type ApprovalMode,
  callablesOf,
  type CatalogueServer,
  exposuresOf,
  type SeenTool,
  type ServerAbout,
  type ServerPolicy,
  unmatchedExposures,
} from "@reprise/contracts";
import { approvalCovers, type RememberedApprovals, claimOf, type ToolHints } from "@reprise/control";
import type { Logger } from "@reprise/platform/logging";
import {
  isPerPerson,
  type ListedTool,
  loadCredentials,
  matchRules,
  type EffectivePolicy,
  effectivePolicyOf,
  type ServerState,
  stricterPolicyOf,
  type Upstream,
  usesOAuth,
  type Vault,
} from "@reprise/upstream";
import { canonicalJson } from "@reprise/util/json";
import { levelOf, underRules } from "./argument-rules.ts";
import { reviewVersionOf, ruleOnTool, type ToolFacts } from "./permissions.ts";
import { ServerUpstreams } from "./server-upstreams.ts";
import type { ResolvedTool } from "./toolbox.ts";
import type { UpstreamFactory } from "./upstream-factory.ts";

const STARTING = "It is still starting.";

export interface ServerDefinition {
  readonly tenant: string;
  readonly name: string;
  readonly entry: ServerEntry;
  /** Of the registration, for a server that is not the configuration file's. */
  readonly version: string | undefined;
  /** Settles when the process that this one replaces has made way. */
  readonly startsAfter?: Promise<unknown> | undefined;
}

export interface ResolvedServer extends Omit<CatalogueServer, "tools" | "methods"> {
  /** With its methods. */
  readonly tools: readonly ResolvedTool[];
}

/** All that a server's tools are ruled by. */
export interface TenantPolicy {
  /** The configuration file's. */
  readonly filed: ServerPolicy | undefined;
  readonly own: ServerPolicy | undefined;
  readonly amendments: RememberedApprovals;
  readonly seen: ReadonlyMap<string, SeenTool> | undefined;
}

const POLICY_PARTS = ["filed", "own", "amendments", "seen"] as const;

type DigestedTool = ListedTool & ToolHints & { readonly digest: string };

export interface ServerListener {
  /** Before the tools can be resolved: for this process's first listing, and for each that differs from the last. */
  onListed(tools: readonly DigestedTool[]): void;
  onChange(): void;
}

/** With `destination`, a tool at another address is another tool, and no approval carries over to it. */
function digestOf(
  { description, inputSchema, outputSchema }: ListedTool,
  destination: string | undefined,
): string {
  return createHash("sha256")
    .update(canonicalJson({ description, inputSchema, outputSchema, destination }))
    .digest("hex")
    .slice(0, 32);
}

/** A server that stays down words each failure a little differently after the first sentence, and that is no news. */
function gistOf(problem: string): string {
  return problem.split(/[.:]\s/, 1).join();
}

/** One of a tenant's servers: its connection, and its tools as they were last listed. */
export class ServerTools {
  readonly name: string;
  readonly entry: ServerEntry;
  readonly isRegistered: boolean;
  readonly upstream: ServerUpstreams;
  /** Settles once this process has tried to list the server, or at once if it is left idle. */
  readonly listed: Promise<void>;
  readonly #definition: ServerDefinition;
  readonly #source: string;
  readonly #vault: Vault;
  readonly #destination: string | undefined;
  readonly #warn: (message: string) => void;
  readonly #warned = new Set<string>();
  readonly #listener: ServerListener;
  #tools: readonly DigestedTool[];
  #about: ServerAbout | undefined;
  #seen: TenantPolicy["seen"];
  #hasListed = false;
  #problem: string | undefined;
  #isStarting: boolean;
  #isIdle: boolean;
  /** The names of all that it last listed in this process, disabled or not. */
  #offered: readonly { readonly name: string }[] | undefined;
  #resolved: (TenantPolicy & { server: ResolvedServer }) | undefined;

  constructor(
    { upstreams, logger: parent }: { readonly upstreams: UpstreamFactory; readonly logger: Logger },
    definition: ServerDefinition,
    stored: CatalogueServer | undefined,
    listener: ServerListener,
  ) {
    const { tenant, name, entry, version } = definition;
    const logger = parent.child({ tenant, server: name });
    this.#definition = definition;
    this.#listener = listener;
    this.name = name;
    this.entry = entry;
    this.isRegistered = version !== undefined;
    this.#source = version ?? upstreams.sourceOf(entry);
    this.#vault = upstreams.vaultOf(tenant);
    this.#destination = upstreams.destinationOf(entry);
    this.#warn = (message) => {
      if (!this.#warned.has(message)) logger.warn(message);
      this.#warned.add(message);
    };
    const known =
      stored?.source === this.#source && (stored.status === "up" || stored.tools.length > 0)
        ? stored
        : undefined;
    this.#isStarting = known === undefined;
    this.#tools = (known ? callablesOf(known) : []).map((tool) => ({ ...tool, hint: tool.hint ?? "write" }));
    this.#about = known?.about;
    this.#problem = known ? known.problem : STARTING;
    // A catalogue from before `about` was kept lacks the server's methods too.
    this.#isIdle =
      known?.status === "up" &&
      known.about !== undefined &&
      entry.transport === "stdio" &&
      entry.idleTimeoutMs > 0;
    let lastFault: string | undefined;
    const shared = upstreams.open(tenant, {
      name,
      entry,
      startsAfter: definition.startsAfter,
      warn: this.#warn,
      onState: (state) => {
        const fault = state.status === "down" ? gistOf(state.problem) : undefined;
        if (fault !== undefined && fault === lastFault) return;
        if (state.status === "down") logger.warn({ problem: state.problem }, "The server is down.");
        else if (lastFault !== undefined) logger.info("The server is up again.");
        lastFault = fault;
        this.#take(state);
      },
    });
    this.upstream = new ServerUpstreams(shared, (person) =>
      upstreams.open(tenant, { name, entry, person, warn: this.#warn, onState: () => {} }),
    );
    this.listed = this.#isIdle
      ? Promise.resolve()
      : shared.refresh().then(() => void (this.#isStarting = false));
  }

  /** Whether its tools are not known yet: the stored catalogue lacks this very entry's, and it is being listed. */
  get isStarting(): boolean {
    return this.#isStarting;
  }

  /** Settles once the tools are the running server's, and not merely the stored ones. Never rejects. */
  start(): Promise<void> {
    return this.#isIdle ? this.upstream.shared.refresh() : this.listed;
  }

  get about(): ServerAbout | undefined {
    return this.#about;
  }

  get isIdle(): boolean {
    return this.#isIdle;
  }

  get awaitsSignIn(): boolean {
    return isPerPerson(this.entry) && this.#tools.length === 0 && this.upstream.shared.needsSignIn;
  }

  get seenTools(): { name: string }[] {
    return Array.from(this.#seen?.keys() ?? [], (name) => ({ name }));
  }

  /** Nothing if the person has no token. */
  async signInIdOf(person: string): Promise<string | undefined> {
    const { name, entry } = this;
    if (!usesOAuth(entry)) return undefined;
    const { id, tokens } = await loadCredentials({ name, entry, person, vault: this.#vault });
    return tokens && id;
  }

  /** The connection that acts for the person. Nothing if that needs a sign-in, and they have none. */
  async upstreamFor(person: string | undefined, run?: string): Promise<Upstream | undefined> {
    if (!isPerPerson(this.entry)) return this.upstream.shared;
    if (person === undefined) return undefined;
    const id = await this.signInIdOf(person);
    return id === undefined ? undefined : this.upstream.of({ person, id }, run);
  }

  defines(tool: Pick<ResolvedTool, "name" | "digest">): boolean {
    return this.#tools.some(({ name, digest }) => name === tool.name && digest === tool.digest);
  }

  /** The same object until the tools or the policy change. */
  resolved(policy: TenantPolicy): ResolvedServer {
    this.#seen = policy.seen;
    const last = this.#resolved;
    if (last && POLICY_PARTS.every((part) => last[part] === policy[part])) return last.server;
    this.#resolved = { ...policy, server: this.#resolve(policy) };
    return this.#resolved.server;
  }

  #take(state: ServerState): void {
    const summary = (): string =>
      JSON.stringify([
        this.#problem,
        this.#isIdle,
        this.#about,
        this.#tools.map((one) => [one.name, one.digest, one.hint, claimOf(one), one.title, one.annotations]),
      ]);
    const before = summary();
    this.#problem = state.status === "idle" ? undefined : state.problem;
    this.#isIdle = state.status === "idle";
    if (state.status === "up") {
      const { enabledTools, disabledTools } = this.entry;
      const enabled = state.tools.filter(
        ({ name }) => (enabledTools?.includes(name) ?? true) && !disabledTools.includes(name),
      );
      this.#tools = enabled
        .map((tool) => ({ ...tool, digest: digestOf(tool, this.#destination) }))
        .sort((a, b) => (a.name < b.name ? -1 : 1));
      unmatchedExposures(this.entry.expose, enabled).forEach(this.#warn);
      this.#about = state.about;
      this.#offered = state.tools.map(({ name }) => ({ name }));
    }
    this.#resolved = undefined;
    const hasChanged = summary() !== before;
    if (state.status === "up" && (hasChanged || !this.#hasListed)) {
      this.#hasListed = true;
      this.#listener.onListed(this.#tools);
    }
    if (hasChanged) this.#listener.onChange();
  }

  #resolve({ filed: policy, own, amendments, seen }: TenantPolicy): ResolvedServer {
    const { tenant, name: server, entry } = this.#definition;
    if (this.#offered) matchRules(policy, this.#offered).unmatched.forEach(this.#warn);
    // A disabled tool keeps its rule, which would otherwise pass to one with a similar name.
    const disabled = entry.disabledTools.map((name) => ({ name }));
    const named = entry.enabledTools && this.#offered ? this.#offered : [...this.#tools, ...disabled];
    const fileRules = matchRules(policy, named).rules;
    const ownRules = matchRules(own, named).rules;
    const exposures = exposuresOf(entry.expose);
    const source = this.#source;
    const parallel = entry.parallel && !entry.stateful;
    const tools = this.#tools.map((tool): ResolvedTool => {
      const { name, description, inputSchema, outputSchema, hint, declaresWrite, destructiveHint, digest } =
        tool;
      const id = `${server}:${name}`;
      // A method is a read whatever the server says. With no entry it asks, like all else on that server.
      const defaultMode: ApprovalMode | undefined = tool.isMethod ? "hil" : undefined;
      const byFile = (facts: ToolFacts) => ({
        ...facts,
        serverMode: policy?.approvalMode ?? defaultMode,
        rule: fileRules.get(name),
      });
      const byOwn = (facts: ToolFacts) => ({
        ...facts,
        serverMode: own?.approvalMode ?? defaultMode,
        rule: ownRules.get(name),
      });
      const rule = (facts: ToolFacts): EffectivePolicy =>
        policy && own
          ? stricterPolicyOf(byFile(facts), byOwn(facts))
          : effectivePolicyOf(own ? byOwn(facts) : byFile(facts));
      const { ruling, facts, awaitingReview } = ruleOnTool(tool, seen?.get(name), amendments.get(id), rule);
      const levels = [
        ...(policy || !own ? [levelOf("file", byFile(facts), ruling)] : []),
        ...(own ? [levelOf("tenant", byOwn(facts), ruling)] : []),
      ];
      const remembered = amendments
        .get(id)
        ?.rules?.filter((one) => approvalCovers(one, tool, seen?.get(name)));
      const rules = underRules(ruling, levels, remembered ?? []);
      const exposure = tool.isMethod ? undefined : exposures.get(name);
      const definition = {
        id,
        server,
        name,
        description,
        inputSchema,
        ...(outputSchema && { outputSchema }),
        hint,
        ...(declaresWrite && { declaresWrite }),
        ...(tool.isMethod && { isMethod: true }),
        ...(destructiveHint !== undefined && { destructiveHint }),
        ...(isPerPerson(entry) && { perPerson: true }),
        ...(exposure && { exposure, title: tool.title, annotations: tool.annotations }),
        ...(awaitingReview.length > 0 && { awaitingReview }),
        digest,
      };
      // What a stateful server answers depends on the session, so no result stands in for another call.
      const treatment = entry.stateful ? { effect: ruling.effect, verdict: ruling.verdict } : ruling;
      return { ...definition, ...treatment, ...rules, tenant, parallel, stateful: entry.stateful, source };
    });
    const health =
      this.#problem === undefined
        ? { status: "up" as const, ...(this.#isIdle && { idle: true }) }
        : { status: "down" as const, problem: this.#problem, starting: this.#problem === STARTING };
    const isDenied = [policy, own].some((one) => one?.approvalMode === "deny");
    const described = { about: this.#about, ...(isDenied && { denied: true }) };
    return {
      name: server,
      ...health,
      ...described,
      ...(isPerPerson(entry) && { perPerson: true }),
      parallel,
      source,
      tools,
      reviewVersion: reviewVersionOf(tools),
    };
  }
}
