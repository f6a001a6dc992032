import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { freePort } from "./free-port.ts";
import { obtainNats } from "./programs.ts";
import { ServerProcess, type TestServer } from "./server-process.ts";
import { tempFolder } from "./temp-folder.ts";

/** A real nats-server with JetStream on loopback. `config` is text for its configuration file. */
export async function startNats({ config = "" }: { config?: string } = {}): Promise<TestServer> {
  const program = obtainNats();
  const port = await freePort();
  const folder = tempFolder("nats");
  const configFile = join(folder.path, "nats.conf");
  writeFileSync(configFile, `listen: "127.0.0.1:${port}"\n${config}\n`);
  const server = new ServerProcess([program, "-c", configFile, "-js", "-sd", folder.path], "Server is ready");
  const stop = async (): Promise<void> => {
    await server.end("SIGKILL");
    folder.remove();
  };
  await server.start().catch(async (error: unknown) => {
    await stop();
    throw error;
  });
  const url = `nats://127.0.0.1:${port}`;
  return { url, port, kill: () => server.end("SIGKILL"), restart: () => server.restart(), stop };
}
