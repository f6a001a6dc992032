// A node's own turns, as the messages that it is sent back.
import type { ModelCall } from "@reprise/contracts";
import type { TurnState } from "@reprise/conversations";
import { shortenObject } from "@reprise/run";
import { isJsonObject } from "@reprise/util/json";
import type { ChatCompletionMessageParam as Message } from "openai/resources/chat/completions";
import { cut, type Passage } from "../text/fit.ts";
import { functionName } from "../tools/names.ts";
import { callResult } from "./call-text.ts";

const THOUGHT_CHARS_MAX = 200;

export const thoughtOf = ({ text }: TurnState): string => cut(text, THOUGHT_CHARS_MAX);

/** Two for each call: its arguments and its result. */
export function passagesOf(turns: readonly TurnState[]): Passage[] {
  return turns
    .flatMap(({ calls }) => calls)
    .flatMap((call) => [{ text: JSON.stringify(call.args) }, callResult(call)]);
}

/** The node's own id, unless it has given it before. Else nine letters and digits, which the strictest servers take. */
function idOf(calls: readonly ModelCall[], index: number): string {
  const ids = calls.map(({ providerFields }) => providerFields?.id);
  const id = ids[index];
  const isUsable = typeof id === "string" && id !== "" && ids.indexOf(id) === index;
  return isUsable ? id : `call${String(index).padStart(5, "0")}`;
}

function argumentsOf({ args }: ModelCall, charsMax: number): string {
  const whole = JSON.stringify(args);
  return whole.length <= charsMax ? whole : JSON.stringify(shortenObject(args, charsMax / 2));
}

/** `texts` are the turns' passages, cut to fit. */
export function transcriptOf(
  turns: readonly TurnState[],
  texts: readonly string[],
  isNative: boolean,
): Message[] {
  const all = turns.flatMap(({ calls }) => calls);
  return turns.flatMap((turn): Message[] => {
    const calls = turn.calls.map((call) => {
      const index = all.indexOf(call);
      const [args = "", result = ""] = texts.slice(index * 2);
      const name = functionName(call.tool);
      return {
        id: idOf(all, index),
        name,
        args: argumentsOf(call, args.length),
        result,
        fields: call.providerFields,
      };
    });
    if (!isNative) {
      const asked = calls.map(({ name, args }) => `{"name": "${name}", "arguments": ${args}}`);
      return [
        { role: "assistant", content: asked.join("\n"), ...turn.providerFields },
        { role: "user", content: calls.map(({ name, result }) => `${name} gave: ${result}`).join("\n\n") },
      ];
    }
    return [
      {
        role: "assistant",
        content: thoughtOf(turn) || null,
        ...turn.providerFields,
        tool_calls: calls.map(({ id, name, args, fields }) => ({
          ...fields,
          id,
          type: "function",
          function: { ...(isJsonObject(fields?.function) && fields.function), name, arguments: args },
        })),
      },
      ...calls.map(({ id, result }) => ({ role: "tool" as const, tool_call_id: id, content: result })),
    ];
  });
}
