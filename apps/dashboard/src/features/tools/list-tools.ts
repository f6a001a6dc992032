export function listTools(calls: readonly { readonly tool: string }[]): string {
  return [...Map.groupBy(calls, ({ tool }) => tool)]
    .map(([tool, { length }]) => (length > 1 ? `${tool} (${length} times)` : tool))
    .join(", ");
}
