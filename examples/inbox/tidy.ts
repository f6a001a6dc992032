// Sorts a folder by kind of file, and sets copies aside. The moves start together, so one approval covers them all.
const FOLDERS: Record<string, string> = { csv: "tables", md: "documents", txt: "documents" };

const listing = await mcp.filesystem.directory_tree({ path: "." });
const names: string[] = JSON.parse(listing.content)
  .filter((entry) => entry.type === "file")
  .map((entry) => entry.name)
  .sort((a, b) => a.length - b.length);

// Reprise sees that these reads are independent, and fetches them together.
const texts: string[] = [];
for (const name of names) texts.push((await mcp.filesystem.read_text_file({ path: name })).content);

const moves = names.map((name, index) => {
  const isCopy = texts.indexOf(texts[index]) < index;
  const folder = isCopy ? "copies" : (FOLDERS[name.split(".").at(-1).toLowerCase()] ?? "other");
  return { folder, source: name, destination: `${folder}/${name}` };
});

for (const path of new Set(moves.map((move) => move.folder))) await mcp.filesystem.create_directory({ path });
await Promise.all(
  moves.map(async ({ source, destination }) => {
    await mcp.filesystem.move_file({ source, destination });
    // If another move fails, this one is taken back.
    compensate({ tool: "filesystem:move_file", args: { source: destination, destination: source } });
  }),
);
return moves.map((move) => move.destination).sort();
