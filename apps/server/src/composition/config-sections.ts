/** The parts of the configuration that name secrets, and the one service that uses each part's. */
const USERS = { mcpServers: "executor", decisions: "executor", learning: "learner", models: "agent" };

/** All services read one file, but each is given only its own secrets. */
export function sectionsUnusedBy(services: readonly string[]): string[] {
  return Object.entries(USERS).flatMap(([section, user]) => (services.includes(user) ? [] : section));
}
