/** These run services, or open the log, in their own process. dist/client.js has all the others. */
export const HOSTING_COMMANDS = ["serve", "demo", "doctor", "backup", "restore"];
