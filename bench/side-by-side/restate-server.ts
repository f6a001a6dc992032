import { join } from "node:path";
import { freePort, until } from "@reprise/testing";
import { packageRoot } from "@reprise/util/package-files";
import type { Project } from "../../tests/support/product.ts";
import { post } from "./http.ts";

const PACKAGE = `@restatedev/restate-server-${process.platform}-${process.arch}`;
const PROGRAM = join(packageRoot, "bench", "node_modules", PACKAGE, "bin", "restate-server");

/** One node with its defaults, but on loopback and without telemetry. Gives the address of its ingress. */
export async function startRestateServer(project: Project, endpoint: string): Promise<string> {
  const [fabric, admin, ingress] = [await freePort(), await freePort(), await freePort()];
  const config = `
    base-dir = ${JSON.stringify(join(project.path, "restate"))}
    disable-telemetry = true
    log-filter = "error"
    listen-mode = "tcp"
    bind-ip = "127.0.0.1"
    bind-address = "127.0.0.1:${fabric}"
    advertised-host = "127.0.0.1"
    admin.bind-address = "127.0.0.1:${admin}"
    admin.disable-web-ui = true
    ingress.bind-address = "127.0.0.1:${ingress}"
    log-server.rocksdb-disable-wal-fsync = false
    bifrost.local.rocksdb-disable-wal-fsync = false`;
  const server = project.spawn(PROGRAM, [
    "--no-logo",
    "--config-file",
    project.write("restate.toml", config),
  ]);
  const register = async () => {
    if (!server.isRunning) throw new Error(`Restate ended:\n${server.stdout}${server.stderr}`);
    return post(`http://127.0.0.1:${admin}/deployments`, { uri: endpoint }).catch(() => undefined);
  };
  await until(register, { what: "Restate to accept the service" });
  const url = `http://127.0.0.1:${ingress}`;
  await until(async () => (await fetch(`${url}/restate/health`).catch(() => undefined))?.ok);
  return url;
}
