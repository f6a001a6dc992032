export const HOSTING_COMMANDS: readonly string[];
