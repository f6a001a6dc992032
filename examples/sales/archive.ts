// Asks a question, and then needs approval for a move. The run waits, through any restart, until it has both.
const quarter = await ask.human({ question: "Which quarter is this?", choices: ["Q1", "Q2", "Q3", "Q4"] });
const destination = `report-${quarter}-${Date.now()}.md`;
await mcp.filesystem.move_file({ source: "report.md", destination });
return { archivedAs: destination };
