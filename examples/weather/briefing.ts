// Gets each office's weather, has the agent write a headline from the figures, and saves the briefing.
const offices = await mcp.filesystem.read_text_file({ path: "offices.txt" });
const cities: string[] = offices.content.trim().split("\n");

// An office that the server does not know must not cost the others their briefing.
const replies = await Promise.allSettled(
  cities.map((location) => mcp.everything.getStructuredContent({ location })),
);
const lines = replies.map((reply, index) =>
  reply.status === "fulfilled"
    ? `- ${cities[index]}: ${reply.value.temperature}°, ${reply.value.conditions}`
    : `- ${cities[index]}: no report`,
);

const headline = await ask.agent({ question: `Write a headline for this weather:\n${lines.join("\n")}` });
await mcp.filesystem.write_file({ path: "briefing.md", content: `# ${headline}\n\n${lines.join("\n")}\n` });

// Image blocks in a result reach the client as images.
const logo = await mcp.everything.getTinyImage();
return { saved: "briefing.md", logo: logo.find((block) => block.type === "image") };
