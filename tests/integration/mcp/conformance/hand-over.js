// The command that the suite starts as its client. It hands the scenario to the test, whose Reprise plays it.
import { request } from "node:http";

const [player, url] = process.argv.slice(2);
const { MCP_CONFORMANCE_SCENARIO: name, MCP_CONFORMANCE_CONTEXT: context = "{}" } = process.env;

request(player, { method: "POST" }, (reply) => {
  process.exitCode = reply.statusCode === 200 ? 0 : 1;
  reply.pipe(process.stderr);
}).end(JSON.stringify({ ...JSON.parse(context), name, url }));
