// The workloads as an agent would write them, for Reprise and for bare isolated-vm.
import { indexes, type Job, type Shape } from "./workloads.ts";

const read = (key: string, index: number | string, delayMs: number): string =>
  `mcp.bench.read({ key: ${key}, index: ${index}, delayMs: ${delayMs} })`;

/** `name` is the program's main variable, and `key` the expression that gives the run's key. */
type Template = (job: Job, words: { name: string; key: string }) => string;

const TEMPLATES: Record<Shape, Template> = {
  chain: ({ calls }, { name, key }) => `
    let ${name} = 0;
    for (let step = 0; step < ${calls}; step++) {
      const reply = await mcp.bench.advance({ key: ${key}, from: ${name} });
      ${name} = reply.count;
    }
    return ${name};`,
  fanOut: ({ calls, delayMs }, { name, key }) => `
    const ${name} = [${indexes(calls).join(", ")}];
    const replies = await Promise.all(${name}.map((index) => ${read(key, "index", delayMs)}));
    return replies.map((reply) => reply.value);`,
  awaits: ({ calls, delayMs }, { name, key }) => `
    ${indexes(calls)
      .map((index) => `const ${name}${index} = await ${read(key, index, delayMs)};`)
      .join("\n")}
    return [${indexes(calls)
      .map((index) => `${name}${index}.value`)
      .join(", ")}];`,
  loop: ({ calls, delayMs }, { name, key }) => `
    const ${name} = [];
    for (const index of [${indexes(calls).join(", ")}]) {
      const reply = await ${read(key, "index", delayMs)};
      ${name}.push(reply.value);
    }
    return ${name};`,
};

export interface Submission {
  readonly code: string;
  readonly args: { readonly key?: string };
}

/** The same text for every run of a workload. */
export function repeatedProgram(shape: Shape, job: Job): Submission {
  return { code: TEMPLATES[shape](job, { name: "result", key: "args.key" }), args: { key: job.key } };
}

/** A name and a literal that no run has had, so that nothing keyed by text or by syntax tree has met it. */
export function neverSeenProgram(shape: Shape, job: Job): Submission {
  return { code: TEMPLATES[shape](job, { name: `result_${job.key}_`, key: `"${job.key}"` }), args: {} };
}
