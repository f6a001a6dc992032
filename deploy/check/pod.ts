// One pod of a workload, as a native process: its user, environment, volumes, read-only root, probes and hooks.
// The one change is that it listens on a loopback address of its own wherever the manifests say 0.0.0.0.
import { type ChildProcess, execFile, spawn } from "node:child_process";
import { chownSync, mkdirSync, openSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { until } from "../../libs/testing/src/until.ts";
import { bareSystem, type Image } from "./image.ts";
import { type Action, environmentOf, type Labels, type Manifest, type Workload } from "./manifests.ts";

const READY_MS_MAX = 180_000;
const RESTARTS_MAX = 3;
const PROBE_PAUSE_MS = 250;

export interface PodPlan {
  readonly name: string;
  readonly address: string;
  readonly workload: Workload;
  readonly image: Image;
  readonly manifests: readonly Manifest[];
  readonly secrets: Labels;
  /** The text of /etc/hosts, which stands in for the cluster's DNS. */
  readonly hosts: string;
  readonly folder: string;
}

export class Pod {
  readonly plan: PodPlan;
  readonly logFile: string;
  readonly #spec: Workload["spec"]["template"]["spec"];
  readonly #env: Labels;
  readonly #confinement: string[];
  #child: ChildProcess | undefined;
  #pid = 0;
  #restarts = 0;
  #isKilled = false;
  #ended: Promise<number | null> = Promise.resolve(0);

  constructor(plan: PodPlan) {
    this.plan = plan;
    this.logFile = join(plan.folder, "log");
    this.#spec = plan.workload.spec.template.spec;
    this.#env = { ...plan.image.env, ...environmentOf(this.#spec.containers[0], plan.name, plan.secrets) };
    this.#confinement = this.#confine();
  }

  start(): void {
    const { command = this.plan.image.entrypoint, args = [] } = this.#spec.containers[0];
    const [bwrap = "", ...rest] = this.#confinement;
    const log = openSync(this.logFile, "a");
    const words = [...command, ...args].map((word) => this.#localised(word));
    const child = spawn(bwrap, ["--info-fd", "3", ...rest, ...words], {
      env: this.#env,
      stdio: ["ignore", log, log, "pipe"],
    });
    child.stdio[3]?.on(
      "data",
      (info) => (this.#pid = Number(/"child-pid": (\d+)/.exec(String(info))?.[1] ?? this.#pid)),
    );
    this.#child = child;
    this.#ended = new Promise((resolve) => child.once("exit", resolve));
  }

  async untilReady(): Promise<void> {
    const { startupProbe, livenessProbe, readinessProbe } = this.#spec.containers[0];
    for (const probe of [startupProbe, livenessProbe, readinessProbe]) {
      const passes = async () => {
        if (this.#child?.exitCode !== null) this.#restart();
        return this.#perform(probe).then(
          () => true,
          () => sleep(PROBE_PAUSE_MS, false),
        );
      };
      await until(passes, { timeoutMs: READY_MS_MAX, what: `${this.plan.name} to pass its probes` });
    }
  }

  /** As the kubelet does it. Throws unless the process ends cleanly within the grace period. */
  async stop(): Promise<void> {
    const { terminationGracePeriodSeconds, containers } = this.#spec;
    const overdue = setTimeout(() => this.#signal("SIGKILL"), terminationGracePeriodSeconds * 1000);
    if (containers[0].lifecycle) await this.#perform(containers[0].lifecycle.preStop);
    this.#signal("SIGTERM");
    const code = await this.#ended;
    clearTimeout(overdue);
    if (code !== 0) throw new Error(`${this.plan.name} ended with ${code}. See ${this.logFile}.`);
  }

  /** For good: a probe that is still waiting does not start it again. */
  async kill(): Promise<void> {
    this.#isKilled = true;
    this.#signal("SIGKILL");
    await this.#ended;
  }

  /** Like `kubectl exec`. Gives its standard output. */
  async exec(...command: string[]): Promise<string> {
    const [bwrap = "", ...rest] = this.#confinement;
    return (await promisify(execFile)(bwrap, [...rest, ...command], { env: this.#env })).stdout;
  }

  /** A service that cannot reach NATS as it starts ends, and leaves the rest to the kubelet. */
  #restart(): void {
    if (this.#isKilled) throw new Error(`${this.plan.name} was killed.`);
    if (++this.#restarts > RESTARTS_MAX)
      throw new Error(`${this.plan.name} keeps ending. See ${this.logFile}.`);
    console.log(`${this.plan.name} ended, and is started again.`);
    this.start();
  }

  #signal(signal: NodeJS.Signals): void {
    try {
      if (this.#child?.exitCode === null && this.#pid > 0) process.kill(this.#pid, signal);
    } catch {
      // It has just ended.
    }
  }

  async #perform({ httpGet, exec, sleep: pause }: Action): Promise<void> {
    if (pause) await sleep(pause.seconds * 1000);
    if (exec) await this.exec(...exec.command);
    if (!httpGet) return;
    const port = this.#spec.containers[0].ports.find(({ name }) => name === httpGet.port)?.containerPort;
    const { ok, status } = await fetch(`http://${this.plan.address}:${port}${httpGet.path}`);
    if (!ok) throw new Error(`${httpGet.path} answered ${status}.`);
  }

  #localised(text: string): string {
    return text.replaceAll("0.0.0.0", this.plan.address);
  }

  #folderOf(name: string, files: Labels | undefined): string {
    const folder = join(this.plan.folder, name);
    const { runAsUser, runAsGroup } = this.#spec.securityContext;
    mkdirSync(folder, { recursive: true });
    if (!files) chownSync(folder, runAsUser, runAsGroup);
    for (const [file, text] of Object.entries(files ?? {}))
      writeFileSync(join(folder, file), this.#localised(text));
    return folder;
  }

  #confine(): string[] {
    const { image, manifests, hosts } = this.plan;
    const { securityContext, containers, volumes } = this.#spec;
    const { runAsUser, runAsGroup } = securityContext;
    const passwd = `postgres:x:999:999::/var/lib/postgresql:/bin/sh\nnode:x:1000:1000::/home/node:/bin/sh\n`;
    const etc = this.#folderOf("etc", { hosts, passwd });
    const mounts = containers[0].volumeMounts.flatMap(({ name, mountPath }) => {
      const source = volumes.find((volume) => volume.name === name)?.configMap?.name;
      const files = manifests.find(
        ({ kind, metadata }) => kind === "ConfigMap" && metadata.name === source,
      )?.data;
      return ["--dir", mountPath, files ? "--ro-bind" : "--bind", this.#folderOf(name, files), mountPath];
    });
    return [
      bareSystem(),
      ["--perms", "1777", "--tmpfs", "/dev/shm", "--dir", "/etc"],
      ["hosts", "passwd"].flatMap((file) => ["--ro-bind", join(etc, file), `/etc/${file}`]),
      [...image.mounts, ...mounts, "--remount-ro", "/", "--chdir", image.workDir],
      ["setpriv", `--reuid=${runAsUser}`, `--regid=${runAsGroup}`, "--clear-groups"],
      ["--no-new-privs", "--bounding-set=-all", "--inh-caps=-all"],
    ].flat();
  }
}
