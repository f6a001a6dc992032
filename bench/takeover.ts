// How long a run stands still on JetStream after its executor is killed or frozen, with another one at hand.
import { Lab, startNats, until } from "@reprise/testing";
import { Project } from "../tests/support/product.ts";
import { labConfig } from "../tests/support/system.ts";

const ROUNDS = 3;

const lab = await new Lab().listen();
const nats = await startNats();
const project = new Project(labConfig(lab), {
  REPRISE_NATS_URL: nats.url,
  REPRISE_SECRET_KEY: "a secret that every replica of the benchmark shares",
});
const { client } = await project.serve(["--only", "gateway,analyzer,optimizer"]);
let holder = await project.serve(["--only", "executor"]);

for (const signal of ["SIGKILL", "SIGSTOP"] as const) {
  const seconds: string[] = [];
  for (let round = 0; round < ROUNDS; round++) {
    lab.reset();
    const release = lab.hold("echo");
    const { id } = await client.submit({ code: "return mcp.lab.echo({});" });
    await until(() => lab.calls.length === 1);
    const successor = await project.serve(["--only", "executor"]);

    const start = performance.now();
    holder.process.child.kill(signal);
    await until(() => lab.calls.length === 2);
    seconds.push(((performance.now() - start) / 1000).toFixed(1));

    release();
    await client.run(id, { waitMs: 60_000 });
    await holder.process.stop("SIGKILL");
    holder = successor;
  }
  console.log(`From ${signal} to the run's read being sent again: ${seconds.join(", ")} s`);
}

await project.close();
await Promise.all([nats.stop(), lab.close()]);
