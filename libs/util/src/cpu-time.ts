export function totalMs({ user, system }: NodeJS.CpuUsage): number {
  return (user + system) / 1000;
}

/** This thread's CPU clock, which load on the machine does not stretch. */
export function threadCpuMs(): number {
  return totalMs(process.threadCpuUsage());
}
