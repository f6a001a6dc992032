// The parser is large and slow to load, so it stays out of the process that serves runs.
import type { Program } from "@reprise/contracts";
import { messageWithCauses } from "@reprise/util/errors";
import { type Json, parseJson } from "@reprise/util/json";
import { serveRequests } from "../jobs/serve-requests.ts";
import { readCapabilityFile } from "./capability-file.ts";
import type { FileReading } from "./file-format.ts";
import { generalize, type Generalized } from "./generalize.ts";
import { codeOfTasks } from "./task-code.ts";

type Request = { program: Program; args: Json } | { file: string };

function read(request: Request): Generalized | FileReading {
  if ("file" in request) return readCapabilityFile(request.file);
  const { program, args } = request;
  try {
    return generalize(program.kind === "code" ? program.code : codeOfTasks(program.tasks), args);
  } catch (error) {
    return { kind: "unsupported", reason: messageWithCauses(error), secrets: [] };
  }
}

// Both ways as JSON text, since a structured clone does not carry an exact integer.
serveRequests((request: string) => JSON.stringify(read(parseJson(request) as Request)));
