// These three reads are independent, so Reprise starts them together.
const north = await mcp.filesystem.read_text_file({ path: "north.json" });
const south = await mcp.filesystem.read_text_file({ path: "south.json" });
const west = await mcp.filesystem.read_text_file({ path: "west.json" });

const sales = [north, south, west].flatMap((file) => JSON.parse(file.content));
const revenue: number = sales.reduce((sum, sale) => sum + sale.units * sale.price, 0);
const large = sales
  .filter((sale) => sale.units >= 20)
  .map((sale) => `- ${sale.units} × ${sale.product}`)
  .join("\n");

await mcp.filesystem.write_file({
  path: "report.md",
  content: `# Sales\n\nRevenue: ${revenue}\n\n## Large orders\n\n${large}\n`,
});
return { orders: sales.length, revenue };
