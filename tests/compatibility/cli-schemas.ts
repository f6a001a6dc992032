// Each command as a JSON Schema of its flags and arguments, so that one comparison serves every interface.
import { EventEmitter } from "node:events";
import type { Argument, Command, Option } from "commander";
import { Cli } from "../../apps/cli/src/core/cli.ts";
import { createProgram } from "../../apps/cli/src/main.ts";
import type { Schema } from "./schema-breaks.ts";

function wordSchema({ argChoices, variadic, defaultValue }: Argument | Option): Schema {
  const word: Schema = { type: "string", ...(argChoices && { enum: argChoices }) };
  const words = variadic ? { anyOf: [word, { type: "array", items: word }] } : word;
  return { ...words, ...(defaultValue !== undefined && { default: defaultValue as unknown }) };
}

function flagSchema(option: Option): Schema {
  if (option.required) return wordSchema(option);
  return option.optional ? { anyOf: [{ type: "boolean" }, wordSchema(option)] } : { type: "boolean" };
}

function commandSchema({ options, registeredArguments }: Command): Schema {
  const flags = options.flatMap((option) =>
    [option.long, option.short].flatMap((name) => (name ? [[name, flagSchema(option)] as const] : [])),
  );
  const positionOf = (argument: Argument) => `argument ${registeredArguments.indexOf(argument) + 1}`;
  const positions = registeredArguments.map(
    (argument) => [positionOf(argument), wordSchema(argument)] as const,
  );
  return {
    type: "object",
    properties: Object.fromEntries([...positions, ...flags]),
    required: [
      ...registeredArguments.filter(({ required }) => required).map(positionOf),
      ...options.filter(({ mandatory }) => mandatory).map(({ long = "" }) => long),
    ],
  };
}

function withSubcommands(command: Command, words: readonly string[]): [string, Schema][] {
  return [command.name(), ...command.aliases()].flatMap((name): [string, Schema][] => [
    [[...words, name].join(" "), commandSchema(command)],
    ...command.commands.flatMap((child) => withSubcommands(child, [...words, name])),
  ]);
}

/** The `reprise` command with every subcommand loaded. */
export function wholeProgram(): Promise<Command> {
  const signals = new EventEmitter();
  const { stdin, stdout, stderr } = process;
  const host = {
    stdin,
    stdout,
    stderr,
    env: {},
    cwd: () => "/",
    on: signals.on.bind(signals),
    off: signals.off.bind(signals),
  };
  return createProgram(new Cli(host), () => true);
}

export async function cliSchemas(): Promise<Record<string, Schema>> {
  return Object.fromEntries(withSubcommands(await wholeProgram(), []));
}
