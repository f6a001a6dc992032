// Prints the path of one of the servers that tests need, and fetches it if it is missing. It needs no package.
import { obtainChromium } from "../libs/testing/src/chromium.ts";
import { obtainCurrentNats, obtainNats, obtainPostgres } from "../libs/testing/src/programs.ts";
import { obtainPythonServer } from "../libs/testing/src/python-servers.ts";

const SERVERS: Record<string, () => string> = {
  nats: obtainNats,
  "current-nats": obtainCurrentNats,
  postgres: obtainPostgres,
  chromium: obtainChromium,
  git: () => obtainPythonServer("git"),
  sqlite: () => obtainPythonServer("sqlite"),
};

try {
  console.log(SERVERS[process.argv[2]!]!());
} catch (error) {
  const { message, cause } = error as Error & { cause?: Error };
  console.error([message, cause?.message].filter(Boolean).join("\n\n"));
  process.exitCode = 1;
}
