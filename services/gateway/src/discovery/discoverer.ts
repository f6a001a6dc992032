import { NoReplyError } from "@reprise/bus";
import type { Config } from "@reprise/config";
import {
  type CatalogueServer,
  type CatalogueTool,
  type DiscoverRequest,
  type Discovery,
  learnerQueries,
  predictionQueries,
  RefusedError,
  type ReplyOf,
  withCanWrite,
} from "@reprise/contracts";
import type { Catalogue, Control } from "@reprise/control";
import { isObservable } from "@reprise/language/shapes";
import {
  capabilitySignature,
  declarationsOf,
  type DescribedTool,
  toolSignature,
} from "@reprise/language/signatures";
import type { Logger } from "@reprise/platform/logging";
import { lookUp, pathOfTool } from "@reprise/util/tool-names";
import { summariesOf, usableServers, usableTools } from "../content/directory.ts";
import type { LearnerClient } from "../learning/learner-client.ts";
import { asksWhatIsAvailable, instructionsOf, otherToolsOf, pageOf } from "./listings.ts";
import { searchByWords } from "./word-search.ts";

const DEFAULT_LIMIT = 10;
const LISTING_LIMIT = 100;
const LEADING_TOOLS = 5;
/** Of a whole reply, for the instructions of a server that is asked for by its name. */
const INSTRUCTIONS_SHARE = 0.3;
const SIGNATURE_CHARS_MAX = 2500;
/** Of a whole reply, for one tool that is asked for by its id. The rest is for what escaping adds. */
const SOLE_SIGNATURE_SHARE = 0.7;
const PROBLEM_CHARS_MAX = 200;
/** How long the learner may wait for its database and its model in a search, which is to answer within a second. */
const SEARCH_WAIT_MS = 750;
/** Tools that are listed or named come without a search, which would have brought their warnings. */
const LOOK_UP = { waitMs: SEARCH_WAIT_MS, withWarnings: true };
/** The declarations are written once, so they wait longer for observed types. */
const DECLARED_SHAPES_WAIT_MS = 10_000;
/** What a learner that is there may take beyond the wait that it was allowed. */
const SHAPES_REPLY_MS = 2000;
const NO_SERVER = "No server is configured.";
const NAME_A_SERVER = "Give a server's name as the intent to list its tools.";
const LEARNER_AWAY = "The learner is away, so these are ranked by their words alone.";

type Ranking = ReplyOf<typeof learnerQueries.discover>;
type Found = Discovery["tools"][number];
type ObservedTool = CatalogueTool & DescribedTool & Pick<Found, "warnings">;

function describe(
  tool: ObservedTool,
  charsMax: number,
): Pick<Found, "signature" | "shortened" | "effect" | "verdict" | "conditional" | "warnings"> {
  const { text, shortened } = toolSignature(tool, charsMax);
  return {
    signature: text,
    ...(shortened && { shortened }),
    effect: tool.effect,
    verdict: tool.verdict,
    conditional: tool.conditional,
    ...(tool.warnings && { warnings: tool.warnings }),
  };
}

function outages(catalogue: Catalogue): string[] {
  return usableServers(catalogue)
    .filter(({ status }) => status === "down")
    .map(({ name, starting, problem = "" }) =>
      starting
        ? `The server ${name} is still starting, so ask again shortly for its tools.`
        : `The server ${name} is down. ${problem.slice(0, PROBLEM_CHARS_MAX)}`.trim(),
    );
}

/** A search that finds nothing should not be a dead end. */
function serverHint(catalogue: Catalogue): string {
  const names = usableServers(catalogue).map(({ name }) => name);
  if (names.length === 0) return NO_SERVER;
  return `A server's name also finds its tools: ${names.join(", ")}.`;
}

/** In the order of their first tools. */
function serversOf(tools: readonly { id: string }[], catalogue: Catalogue): Set<CatalogueServer> {
  const usable = new Map(usableServers(catalogue).map((server) => [server.name, server]));
  return new Set(tools.flatMap(({ id }) => usable.get(pathOfTool(id)[0] ?? "") ?? []));
}

interface Dependencies extends Pick<Config, "mcp"> {
  readonly control: Control;
  readonly logger: Logger;
  readonly learner: LearnerClient;
}

/** Finds the tools and capabilities for an intent, and says how a program calls each. */
export class Discoverer {
  constructor(private readonly deps: Dependencies) {}

  async discover(tenant: string, request: DiscoverRequest, afterRun?: string): Promise<Discovery> {
    const { intent, offset = 0, limit = LISTING_LIMIT } = request;
    const catalogue = await this.#catalogue(tenant);
    const server = lookUp(usableServers(catalogue), intent.trim(), "server");
    const capabilities = await this.deps.control.capabilities.current(tenant);
    const isCapability = capabilities.some(({ name }) => name === intent.trim());
    if (server.kind === "found" && !isCapability) return this.#listTools(tenant, server.found, offset, limit);
    if (!isCapability && asksWhatIsAvailable(intent)) {
      const { items: servers, page } = pageOf(summariesOf(catalogue), offset, limit);
      const notice = [page.total > 0 ? NAME_A_SERVER : NO_SERVER, ...outages(catalogue)].join(" ");
      return { tools: [], capabilities: [], mode: "lexical", servers, page, notice };
    }
    const found = await this.#search(tenant, request, afterRun);
    return { ...found, ...instructionsOf(serversOf(found.tools, await this.#catalogue(tenant))) };
  }

  async #listTools(
    tenant: string,
    server: CatalogueServer,
    offset: number,
    limit: number,
  ): Promise<Discovery> {
    const { items, page } = pageOf(usableTools(server), offset, limit);
    const observe = await this.#observer(tenant, items, LOOK_UP);
    const chars = Math.floor(this.deps.mcp.replyChars * INSTRUCTIONS_SHARE);
    const [notice] = outages([server]);
    return {
      tools: items.map((tool) => ({
        id: tool.id,
        score: 1,
        reasons: ["its server was named"],
        ...describe(observe(tool), SIGNATURE_CHARS_MAX),
      })),
      capabilities: [],
      mode: "lexical",
      page,
      ...(offset === 0 && instructionsOf([server], { charsEach: chars, charsInAll: chars })),
      ...(notice && { notice }),
    };
  }

  async #search(
    tenant: string,
    { intent, limit = DEFAULT_LIMIT, suggest }: DiscoverRequest,
    afterRun: string | undefined,
  ): Promise<Discovery> {
    const named = (await this.#tools(tenant)).get(intent.trim());
    if (named) {
      const charsMax = this.deps.mcp.replyChars * SOLE_SIGNATURE_SHARE;
      const observe = await this.#observer(tenant, [named], LOOK_UP);
      const tool = {
        id: named.id,
        score: 1,
        reasons: ["named by its id"],
        ...describe(observe(named), charsMax),
      };
      return { tools: [tool], capabilities: [], mode: "lexical" };
    }
    const answerBy = performance.now() + SEARCH_WAIT_MS;
    // A suggestion waits for the model, so the search that goes with it may as well.
    const waitMs = suggest ? undefined : SEARCH_WAIT_MS;
    const [learned, suggestion] = await Promise.all([
      this.#unlessAway(
        this.deps.learner.ask(learnerQueries.discover, { tenant, intent, limit, waitMs, afterRun }),
      ),
      suggest
        ? this.#unlessAway(this.deps.learner.ask(predictionQueries.suggest, { tenant, intent }))
        : undefined,
    ]);
    // Read again, as the catalogue may have been loaded while the learner was starting.
    const tools = await this.#tools(tenant);
    const ranking = learned ?? (await this.#rankByWords(tenant, intent, [...tools.values()], limit));
    const found = learned?.tools.flatMap(({ id }) => tools.get(id) ?? []) ?? [];
    const observe = await this.#observer(tenant, found, {
      waitMs: Math.max(answerBy - performance.now(), 0),
    });
    const catalogue = await this.#catalogue(tenant);
    const known = {
      tools: [...tools.values()],
      capabilities: await this.deps.control.capabilities.current(tenant),
    };
    const isEmpty = ranking.tools.length + ranking.capabilities.length === 0;
    const notices = [ranking.notice ?? [], outages(catalogue), isEmpty ? serverHint(catalogue) : []].flat();
    return {
      ...ranking,
      tools: ranking.tools.flatMap((ranked) => {
        const tool = tools.get(ranked.id);
        return tool ? [{ ...ranked, ...describe(observe(tool), SIGNATURE_CHARS_MAX) }] : [];
      }),
      capabilities: ranking.capabilities.map((one) => ({
        ...one,
        signature: capabilitySignature(withCanWrite(one, known)),
      })),
      ...otherToolsOf(serversOf(ranking.tools.slice(0, LEADING_TOOLS), catalogue), ranking.tools),
      ...(suggestion && { suggestion }),
      ...(notices.length > 0 && { notice: notices.join(" ") }),
    };
  }

  /** A .d.ts file that declares all that the tenant's programs find in scope. */
  async declarations(tenant: string): Promise<string> {
    const { catalogue, capabilities } = this.deps.control;
    const servers = (await catalogue.latest(tenant)).toSorted((a, b) => (a.name < b.name ? -1 : 1));
    const tools = servers.flatMap((server) => server.tools);
    const observe = await this.#observer(tenant, tools);
    const known = { tools, capabilities: await capabilities.latest(tenant) };
    return declarationsOf(
      servers.map(({ name, tools }) => ({ name, tools: tools.map(observe) })),
      known.capabilities.filter(({ status }) => status !== "disabled").map((one) => withCanWrite(one, known)),
    );
  }

  /** Gives a function that adds to each of these tools its observed type, if the learner tells it in time. */
  async #observer(
    tenant: string,
    tools: readonly CatalogueTool[],
    { waitMs, withWarnings }: { waitMs?: number; withWarnings?: boolean } = {},
  ): Promise<(tool: CatalogueTool) => ObservedTool> {
    const ids = tools.filter((tool) => withWarnings || isObservable(tool)).map(({ id }) => id);
    if (ids.length === 0) return (tool) => tool;
    const reply = await this.#unlessAway(
      this.deps.learner.ask(
        learnerQueries.shapes,
        { tenant, tools: ids, waitMs, withWarnings },
        {
          timeoutMs: waitMs === undefined ? DECLARED_SHAPES_WAIT_MS : waitMs + SHAPES_REPLY_MS,
          retryForMs: 0,
        },
      ),
    );
    const schemas = new Map(reply?.shapes.map(({ tool, schema }) => [tool, schema]));
    const warnings = new Map(reply?.warnings?.map(({ tool, lines }) => [tool, lines]));
    return (tool) => ({ ...tool, observedSchema: schemas.get(tool.id), warnings: warnings.get(tool.id) });
  }

  #catalogue(tenant: string): Promise<Catalogue> {
    return this.deps.control.catalogue.current(tenant);
  }

  async #tools(tenant: string): Promise<Map<string, CatalogueTool>> {
    const tools = (await this.#catalogue(tenant)).flatMap((server) => server.tools);
    return new Map(tools.map((tool) => [tool.id, tool]));
  }

  /** The learner only ever helps, so a fault of its own is no reason to fail. */
  async #unlessAway<Reply>(reply: Promise<Reply>): Promise<Reply | undefined> {
    try {
      return await reply;
    } catch (error) {
      if (error instanceof RefusedError && error.code !== "unavailable") throw error;
      if (!(error instanceof NoReplyError)) this.deps.logger.warn({ err: error }, "The learner failed");
      return undefined;
    }
  }

  async #rankByWords(
    tenant: string,
    intent: string,
    tools: CatalogueTool[],
    limit: number,
  ): Promise<Ranking> {
    const usable = tools.filter(({ verdict }) => verdict !== "deny");
    const stored = await this.deps.control.capabilities.current(tenant);
    const active = stored.filter(({ status }) => status === "active");
    const reasons = ["shares words with the intent"];
    return {
      tools: searchByWords(intent, usable, (tool) => ({ name: tool.id, text: tool.description }))
        .slice(0, limit)
        .map(({ item, score }) => ({ id: item.id, score, reasons })),
      capabilities: searchByWords(intent, active, (one) => ({ name: one.name, text: one.intent }))
        .slice(0, limit)
        .map(({ item, score }) => ({ ...item, score, reasons })),
      mode: "lexical",
      notice: LEARNER_AWAY,
    };
  }
}
