import { createRequire } from "node:module";
import { join } from "node:path";
import { packageRoot } from "@reprise/util/package-files";

export const ENCODING = "o200k_base";

interface Tiktoken {
  getEncoding(name: string): { encode(text: string): number[] };
}

const tiktoken = createRequire(join(packageRoot, "bench", "package.json"))("js-tiktoken") as Tiktoken;
const encoding = tiktoken.getEncoding(ENCODING);

export const tokensOf = (text: string): number => encoding.encode(text).length;
