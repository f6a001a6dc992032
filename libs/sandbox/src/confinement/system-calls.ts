// Linux's system calls, which Node has no functions for.
import koffi from "koffi";

/** Each call's number on x64 and on arm64. */
const NUMBERS = {
  brk: [12, 214],
  clock_getres: [229, 114],
  clock_gettime: [228, 113],
  clock_nanosleep: [230, 115],
  clone: [56, 220],
  close: [3, 57],
  epoll_ctl: [233, 21],
  epoll_pwait: [281, 22],
  exit: [60, 93],
  exit_group: [231, 94],
  fsync: [74, 82],
  futex: [202, 98],
  getpid: [39, 172],
  getrandom: [318, 278],
  getrusage: [98, 165],
  gettid: [186, 178],
  gettimeofday: [96, 169],
  io_uring_setup: [425, 425],
  kill: [62, 129],
  landlock_add_rule: [445, 445],
  landlock_create_ruleset: [444, 444],
  landlock_restrict_self: [446, 446],
  madvise: [28, 233],
  mmap: [9, 222],
  mprotect: [10, 226],
  mremap: [25, 216],
  munmap: [11, 215],
  nanosleep: [35, 101],
  pkey_mprotect: [329, 288],
  prctl: [157, 167],
  pread64: [17, 67],
  read: [0, 63],
  restart_syscall: [219, 128],
  rseq: [334, 293],
  rt_sigaction: [13, 134],
  rt_sigprocmask: [14, 135],
  rt_sigreturn: [15, 139],
  sched_getparam: [143, 121],
  sched_getscheduler: [145, 120],
  sched_yield: [24, 124],
  seccomp: [317, 277],
  set_robust_list: [273, 99],
  sigaltstack: [131, 132],
  socket: [41, 198],
  tgkill: [234, 131],
  write: [1, 64],
  writev: [20, 66],
} as const;

export type SystemCall = keyof typeof NUMBERS;

const ARGUMENTS = 5;
const PR_SET_PDEATHSIG = 1;
const PR_SET_NO_NEW_PRIVS = 38;
const SIGKILL = 9;

const syscall = koffi.load(null).func("long syscall(long number, ...)");

export function numberOf(call: SystemCall): number {
  return NUMBERS[call][process.arch === "x64" ? 0 : 1];
}

/** Gives the call's result, or its error number negated. A buffer is passed as its address. */
export function systemCall(call: SystemCall, ...given: readonly (number | Buffer)[]): number {
  // The kernel refuses some calls unless their unused arguments are zero.
  const padded = Array.from({ length: ARGUMENTS }, (_, index) => given[index] ?? 0);
  const typed = padded.flatMap((value) => [typeof value === "number" ? "long" : "void *", value]);
  const result = Number(syscall(numberOf(call), ...typed));
  return result < 0 ? -koffi.errno() : result;
}

export function addressOf(buffer: Buffer): bigint {
  return koffi.address(buffer);
}

/** Both Landlock and seccomp ask this of a process that has no privileges. */
export function forgoNewPrivileges(): void {
  systemCall("prctl", PR_SET_NO_NEW_PRIVS, 1);
}

/** Unlike watching a pipe, this holds for a process that has been taken over. */
export function dieWithParent(): void {
  systemCall("prctl", PR_SET_PDEATHSIG, SIGKILL);
}
