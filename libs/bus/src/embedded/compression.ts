import { deflateRawSync, inflateRawSync } from "node:zlib";
import { textOf } from "../port/text.ts";

/** Below this there is little to gain, and above it the work would hold the event loop. */
const CHARS = { min: 200, max: 64 * 1024 };

/**
 * Text that journals and traces often hold, the commonest last. A batch is too short to compress well without it.
 * It is part of the file's format: stored rows cannot be read with any other, so it must never change.
 */
const DICTIONARY = Buffer.from(
  [
    '{"format":1,"at":,"event":{"type":"run.traced","trace":{"tenant":"default","run":"","status":"completed","by":"operator","startedAt":,"endedAt":,"intent":"","executedPath":["","count":1},"calls":[{"id":"1","status":"succeeded","state":"made","result":',
    '{"type":"run.submitted","submission":{"by":{"tenant":"default","id":"operator","role":"operator"},"source":{"kind":"code","code":"const await mcp.return ","args":{},"options":{"fusion":"full","maxFusionSize":10,"parallel":true,"mode":"auto","confidenceThreshold":0.7,"permissionSet":"standard","speculation":false},',
    '"limits":{"sourceBytes":1048576,"nestingDepth":500,"cpuMs":10000,"memoryMb":128,"valueBytes":33554432,"calls":10000,"timers":10000,"logBytes":1048576,"journalBytes":268435456,"capabilityDepth":8},"timeZone":"UTC","requestDigest":"',
    '{"type":"run.planned","plan":{"logical":{"nodes":[{"id":"n1","kind":"loop","tool":"loop:for"},{"id":"n2","kind":"operation","tool":"code:","kind":"tool","executable":true,"nestingLevel":0,"range":{"start":{"line":1,"column":1},"end":{"line":1,"column":',
    '"edges":[{"from":"n1","to":"n2","kind":"condition"},"kind":"order"}]},"physical":{"tasks":[{"id":"t1","kind":"region","dependsOn":[],"fusedFrom":["n1","n2"],"logicalTools":["keptInOrder":"it is a write"}],"layers":[["t1"]],"taskOf":{"n1":"t1"}},"fusionRate":,"program":{"kind":"code"},',
    String.raw`"executable":{"kind":"program","code":{"text":"(($r0$hooks, $r0$scope) => {\n\"use strict\";\nconst $r0$counts = $r0$hooks.counts, $r0$first = (value) => value;\nconst $r0$nothing = { [Symbol.iterator]: () => ({ next: () => ({ done: true }) }) };\nlet { mcp, capabilities, ask, compensate, args, state } = $r0$scope;\n$r0$hooks.enter(0);\nreturn (async function () {\n /*<$r*/ $r0$first((/*$r>*/ /*<$r*/), $r0$counts[1]++, $r0$hooks.site(2))/*$r>*/\n})();\n})","mappings":";;;;;;;AAAA,CAAC,EAAE,GAAG,IAAI,`,
    '{"type":"decision.opened","decision":{"id":"","kind":"approval","audience":"person","expiresAt":{"type":"decision.resolved","answer":{"action":"approve"}},{"type":"run.waiting"},{"type":"run.released"},{"type":"log.written","lines":["',
    '"seal":{"publicKey":"MCowBQYDK2VwAyEA","signature":"=="},"status":"completed","searchText":"{"type":"run.concluded","outcome":{"status":"completed","result":null},{"type":"run.ended","counts":{"n1":1,"n2":',
    '{"type":"run.claimed","epoch":1,"executor":"","lease":""},{"type":"run.started","seed":""},{"type":"layer.finished","layer":0,"effect":"read",',
    '{"hash":"","body":{"format":2,"previous":"","status":"running","summary":{"writes":0},"at":1,"events":[{"type":"call.settled","call":"1","outcome":{"kind":"value","value":{"ok":true}},"durationMs":1,"at":1},{"type":"task.finished","task":"t1","durationMs":1,"at":1},{"type":"task.started","task":"t1","at":1},',
    '{"type":"call.requested","call":"1","signature":"","args":{"":""},"node":"n3","line":1,"origin":"program","tool":"","effect":"write","verdict":"allow","toolDigest":"","at":1},{"type":"call.sent","call":"1","at":1}]}}',
  ].join(""),
);

/** Small tables and buffers, since setting them up is most of the work for a short text. */
const OPTIONS = { dictionary: DICTIONARY, windowBits: 13, memLevel: 5, chunkSize: 2048 };

/** A write waits for its short batch, which needs only the dictionary's end. It inflates like any other. */
const SHORT = { bytesMax: 1024, options: { ...OPTIONS, dictionary: DICTIONARY.subarray(-640), level: 1 } };

/** The columns of a message that hold its text. */
export interface PayloadColumns {
  readonly payload: Uint8Array;
  /** The size of the text if it is compressed, and otherwise null. */
  readonly text_bytes: number | null;
}

/** Nothing, if it is better stored as it is. Only the topics that grow with every run are compressed. */
export function compress(topic: string, text: string): PayloadColumns | undefined {
  const growsWithRuns = topic === "run.journal" || topic.startsWith("history.");
  if (!growsWithRuns || text.length < CHARS.min || text.length > CHARS.max) return undefined;
  const bytes = Buffer.from(text);
  const options = bytes.length <= SHORT.bytesMax ? SHORT.options : OPTIONS;
  return { payload: deflateRawSync(bytes, options), text_bytes: bytes.length };
}

export function payloadOf({ payload, text_bytes }: PayloadColumns): string {
  return textOf(text_bytes === null ? payload : inflateRawSync(payload, OPTIONS));
}
