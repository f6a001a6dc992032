export { sectionsUnusedBy } from "./composition/config-sections.ts";
export { type RunningServices, startServices } from "./composition/start-services.ts";
export { SERVICE_NAMES, type ServiceName } from "./composition/starters.ts";
export { Monitor } from "./monitoring/monitor.ts";
export { openContext } from "./process/context.ts";
export { isIdle } from "./process/idleness.ts";
export { type LogLocation, openLog, whileRestoring, wholeLog } from "./process/log.ts";
export { runServer, type ServeOptions } from "./process/run-server.ts";
