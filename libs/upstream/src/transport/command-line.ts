interface CommandLine {
  readonly command: string;
  readonly args: readonly string[];
}

function wordsOf(line: string): string[] {
  const words = line.match(/(?:"[^"]*"|'[^']*'|\S)+/g) ?? [];
  return words.map((word) => word.replace(/"([^"]*)"|'([^']*)'/g, "$1$2"));
}

/** Cursor lets `command` hold the whole line. A path that merely has spaces in it is left alone. */
function split({ command, args }: CommandLine, exists: (path: string) => boolean): CommandLine {
  if (!/[\s"']/.test(command) || exists(command)) return { command, args };
  const [first = command, ...rest] = wordsOf(command);
  const isCutPath = /[/\\]/.test(first) && !exists(first);
  return isCutPath ? { command, args } : { command: first, args: [...rest, ...args] };
}

/**
 * Makes an entry that was written for one system start on another. `cmd /c` is dropped on Windows too: the launcher
 * finds `npx.cmd` itself and quotes for it, whereas cmd would read `&` and `^` in the arguments as its own.
 */
export function portableCommand(
  written: CommandLine,
  platform: NodeJS.Platform,
  exists: (path: string) => boolean,
): CommandLine {
  const line = split(written, exists);
  const start = line.args.findIndex((arg) => !/^\/[dsqc]$/i.test(arg));
  const [inner, ...args] = line.args.slice(start);
  const isWrapped =
    /(^|[/\\])cmd(\.exe)?$/i.test(line.command) && line.args[start - 1]?.toLowerCase() === "/c";
  const needsShell = [inner, ...args].some((word) => /(^|\s)(&&?|\|\|?)(\s|$)/.test(word ?? ""));
  if (isWrapped && inner !== undefined && !needsShell)
    return portableCommand({ command: inner, args }, platform, exists);
  if (platform === "win32" || exists(line.command)) return line;
  return { ...line, command: line.command.replace(/^([\w.-]+)\.(cmd|bat|exe)$/i, "$1") };
}
