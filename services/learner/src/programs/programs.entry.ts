// The parser is large and slow to load, so it stays out of the process that serves runs.
import type { Program } from "@reprise/contracts";
import { messageWithCauses } from "@reprise/util/errors";
import { type Json, parseJson } from "@reprise/util/json";
import { serveRequests } from "../jobs/serve-requests.ts";
import { generalize, type Generalized } from "./generalize.ts";
import { codeOfTasks } from "./task-code.ts";

function read(request: string): Generalized {
  const { program, args } = parseJson(request) as { program: Program; args: Json };
  try {
    return generalize(program.kind === "code" ? program.code : codeOfTasks(program.tasks), args);
  } catch (error) {
    return { kind: "unsupported", reason: messageWithCauses(error), secrets: [] };
  }
}

// Both ways as JSON text, since a structured clone does not carry an exact integer.
serveRequests((request: string) => JSON.stringify(read(request)));
