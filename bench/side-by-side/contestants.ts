// Starts each engine in processes of its own, and gives a way to submit a run and have its result.
import type { RunView } from "@reprise/contracts";
import { startNats, startPostgres, type TestServer, until } from "@reprise/testing";
import { Project } from "../../tests/support/product.ts";
import { OPERATOR_KEY } from "../../tests/support/system.ts";
import { train } from "../support/train.ts";
import { bundleOf, TOOL_SERVER } from "./bundles.ts";
import { post } from "./http.ts";
import { neverSeenProgram, repeatedProgram, type Submission } from "./programs.ts";
import { startRestateServer } from "./restate-server.ts";
import type { Job, Shape } from "./workloads.ts";

export const LOGS = ["embedded", "jetstream"] as const;
export const PEERS = ["dbos", "restate", "langgraph"] as const;
export const ENGINES = ["reprise", "reprise-never-seen", ...PEERS, "isolated-vm"] as const;

export type Log = (typeof LOGS)[number];
export type Engine = (typeof ENGINES)[number];

export interface Contestant {
  readonly engine: Engine;
  run(shape: Shape, job: Job): Promise<unknown>;
}

const REPRISE_CONFIG = {
  mcpServers: { bench: TOOL_SERVER },
  permissions: { bench: { approvalMode: "auto" } },
};
/** As in deploy/nats-alone.conf. */
const SYNCED_NATS = { isCurrent: true, config: "jetstream { sync_interval: always }" };
const NO_TELEMETRY = {
  DO_NOT_TRACK: "1",
  LANGSMITH_TRACING: "false",
  LANGSMITH_TRACING_V2: "false",
  LANGCHAIN_TRACING: "false",
  LANGCHAIN_TRACING_V2: "false",
  OTEL_SDK_DISABLED: "true",
};

/** The engines for one log. Each syncs a commit to disk before it goes on. */
export class Arena implements AsyncDisposable {
  readonly #log: Log;
  readonly #project = new Project(REPRISE_CONFIG, { ...NO_TELEMETRY, RESTATE_LOGGING: "ERROR" });
  readonly #servers: TestServer[] = [];
  #repriseUrl: string | undefined;
  #postgresUrl: string | undefined;

  constructor(log: Log) {
    this.#log = log;
  }

  async enter(engine: Engine): Promise<Contestant> {
    return { engine, run: await this.#start(engine) };
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.#project.close();
    await Promise.all(this.#servers.map((server) => server.stop()));
  }

  async #start(engine: Engine): Promise<Contestant["run"]> {
    switch (engine) {
      case "reprise":
      case "reprise-never-seen": {
        const url = (this.#repriseUrl ??= await this.#startReprise());
        const programOf = engine === "reprise" ? repeatedProgram : neverSeenProgram;
        return (shape, job) => submit(url, programOf(shape, job));
      }
      case "dbos":
      case "langgraph": {
        this.#postgresUrl ??= this.#keep(await startPostgres({ fsync: true }));
        const url = await this.#startBundle(`peers/${engine}`, this.#postgresUrl);
        return (shape, job) => post(`${url}/${shape}`, job);
      }
      case "restate": {
        const endpoint = await this.#startBundle("peers/restate");
        const url = await startRestateServer(this.#project, endpoint);
        return (shape, job) => post(`${url}/bench/${shape}`, job);
      }
      case "isolated-vm": {
        const url = await this.#startBundle("floor");
        return (shape, job) => post(`${url}/run`, repeatedProgram(shape, job));
      }
    }
  }

  #keep(server: TestServer): string {
    this.#servers.push(server);
    return server.url;
  }

  async #startReprise(): Promise<string> {
    const env =
      this.#log === "jetstream" ? { REPRISE_NATS_URL: this.#keep(await startNats(SYNCED_NATS)) } : {};
    const { client } = await this.#project.serve([], env);
    // The learner runs beside what is measured, but its own start must be over.
    await train(client);
    return client.url;
  }

  async #startBundle(name: string, ...args: string[]): Promise<string> {
    const started = this.#project.spawn(process.execPath, ["--no-node-snapshot", bundleOf(name), ...args]);
    const address = () => {
      if (!started.isRunning) throw new Error(`${name} ended:\n${started.stdout}${started.stderr}`);
      return /^(http:\S+)\n/m.exec(started.stdout)?.[1];
    };
    return until(address, { what: `${name} to start` });
  }
}

async function submit(url: string, submission: Submission): Promise<unknown> {
  const headers = { authorization: `Bearer ${OPERATOR_KEY}` };
  const view = (await post(`${url}/v1/runs?wait=120000`, submission, headers)) as RunView;
  if (view.status !== "completed") throw new Error(`A run did not complete: ${JSON.stringify(view)}`);
  return view.result;
}
