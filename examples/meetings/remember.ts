// Reads every meeting's notes, and keeps each team's open actions in the memory server. Running it again is harmless.
const found = await mcp.filesystem.search_files({ path: ".", pattern: "*.md" });
const open = new Map<string, string>();
const done = new Map<string, string>();

// The files are named by date, so a later meeting can tick off an earlier one's action.
for (const path of found.content.split("\n").sort()) {
  const notes = await mcp.filesystem.read_text_file({ path });
  for (const [, tick, team, action] of notes.content.matchAll(/^- \[(.)\] (.+?): (.+)$/gm)) {
    const [from, to] = tick === " " ? [done, open] : [open, done];
    from.delete(action);
    to.set(action, team);
  }
}

const teams = [...new Set(open.values())];
await mcp.memory.create_entities({
  entities: teams.map((name) => ({ name, entityType: "team", observations: [] })),
});
await mcp.memory.add_observations({
  observations: [...open].map(([action, team]) => ({ entityName: team, contents: [action] })),
});
// What an earlier run of this program stored may have been ticked off since.
await mcp.memory.delete_observations({
  deletions: [...done].map(([action, team]) => ({ entityName: team, observations: [action] })),
});
return { teams, actions: open.size };
