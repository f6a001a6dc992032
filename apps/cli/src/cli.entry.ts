import { main } from "./main.ts";

/** Pipes are written asynchronously, and exiting would cut off what they still hold. */
function flush(stream: NodeJS.WriteStream): Promise<unknown> {
  return new Promise((resolve) => stream.write("", resolve));
}

// A reader that leaves early, such as `head`, is no fault. Nor may a log file on a full disk end a server.
for (const stream of [process.stdout, process.stderr]) {
  stream.on("error", (error: NodeJS.ErrnoException) => {
    if (stream === process.stdout && error.code !== "EPIPE" && error.code !== "EIO") throw error;
  });
}

void main(process.argv.slice(2), process).then(async (exitCode) => {
  await Promise.all([flush(process.stdout), flush(process.stderr)]);
  process.exit(exitCode);
});
