// What one team owes. Saved as a capability, it can be run by name with another team.
const { entities } = await mcp.memory.open_nodes({ names: [args.team] });
return entities.flatMap((entity) => entity.observations);
