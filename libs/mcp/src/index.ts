export type { Approver, GatewayApi, HttpSession, McpSession } from "./session/session.ts";
export * from "./transports/http.ts";
export * from "./transports/stdio.ts";
