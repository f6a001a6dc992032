import type { ExportedRun, ExportLine } from "@reprise/contracts";
import { tryParseJson } from "@reprise/util/json";

/** Refuses a file that is no export, is too new, or was cut short. */
export async function* readExportLines(
  lines: AsyncIterable<string> | Iterable<string>,
): AsyncGenerator<ExportLine> {
  const { EXPORT_FORMAT, exportLine, RefusedError } = await import("@reprise/contracts");
  const refuse = (message: string): Error => new RefusedError("invalid_request", message);
  let lineNumber = 0;
  let place: "before" | "inside" | "after" = "before";
  let runs = 0;
  for await (const text of lines) {
    lineNumber += 1;
    if (text.trim() === "") continue;
    // Trimming also drops a byte order mark.
    const line = exportLine.safeParse(tryParseJson(text.trim())).data;
    if (line?.kind === "reprise.export" && place !== "inside") {
      if (line.format > EXPORT_FORMAT) {
        throw refuse(
          `The export has format ${line.format}, and this Reprise reads ${EXPORT_FORMAT}. Upgrade it.`,
        );
      }
      place = "inside";
      runs = 0;
    } else if (line?.kind === "run" && place === "inside") {
      runs += 1;
    } else if (line?.kind === "end" && place === "inside") {
      if (line.runs !== runs) throw refuse(`The export should hold ${line.runs} runs, and holds ${runs}.`);
      place = "after";
    } else {
      throw refuse(`Line ${lineNumber} is not part of a Reprise export.`);
    }
    yield line;
  }
  if (place === "before") throw refuse("The export is empty.");
  if (place === "inside") throw refuse(`The export was cut short after ${runs} runs.`);
}

/** The runs in an export, given its lines. */
export async function* readExport(
  lines: AsyncIterable<string> | Iterable<string>,
): AsyncGenerator<ExportedRun> {
  for await (const line of readExportLines(lines)) if (line.kind === "run") yield line;
}
