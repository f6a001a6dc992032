import { expect, it } from "vitest";
import { portableCommand } from "./command-line.ts";

const FILES = String.raw`C:\My Files`;
const NODE = String.raw`C:\Program Files\nodejs\node.exe`;

it.each<[NodeJS.Platform, string[], string[]]>([
  ["win32", ["npx", "-y", FILES], ["npx", "-y", FILES]],
  ["win32", ["cmd", "/c", "npx", FILES, "a&b"], ["npx", FILES, "a&b"]],
  ["win32", ["npx.cmd"], ["npx.cmd"]],
  ["win32", [NODE, "x"], [NODE, "x"]],
  ["win32", ["cmd", "/c", "cd x && run"], ["cmd", "/c", "cd x && run"]],
  ["linux", [String.raw`C:\Windows\System32\CMD.EXE`, "/d", "/C", "npx.cmd -y", FILES], ["npx", "-y", FILES]],
  ["linux", ['uvx tool --dir="a b"'], ["uvx", "tool", "--dir=a b"]],
  ["linux", ["/opt/my tools/missing"], ["/opt/my tools/missing"]],
  ["linux", ["cmd"], ["cmd"]],
])("on %s starts %j as %j", (platform, [command = "", ...args], expected) => {
  const line = portableCommand({ command, args }, platform, (path) => path === NODE);

  expect([line.command, ...line.args]).toEqual(expected);
});
