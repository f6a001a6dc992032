import { type ModelCall, previewObject } from "@reprise/contracts";
import { functionName } from "../tools/names.ts";

const ARGUMENT_CHARS = 300;

/** A call as it is mentioned in prose. It is not JSON, which a small model would copy as a call of its own. */
export function callLine({ tool, args }: ModelCall): string {
  return `${functionName(tool)}(${JSON.stringify(previewObject(args, ARGUMENT_CHARS))})`;
}
