// Filters of system calls, in the kernel's classic BPF. See seccomp(2).
import { constants } from "node:os";
import { addressOf, numberOf, type SystemCall, systemCall } from "./system-calls.ts";

/** The jumps say how many instructions to skip. */
type Instruction = readonly [code: number, operand: number, skipIfTrue?: number, skipIfFalse?: number];

const LOAD = 0x20;
const JUMP_IF_EQUAL = 0x15;
const JUMP_IF_ANY_BIT = 0x45;
const RETURN = 0x06;
const HEADER_BYTES = 16;
const INSTRUCTION_BYTES = 8;

// Offsets in `struct seccomp_data`.
const CALL_NUMBER = 0;
const ARCHITECTURE = 4;
const FIRST_ARGUMENT = 16;

const OWN_ARCHITECTURE = process.arch === "x64" ? 0xc000_003e : 0xc000_00b7;
const SET_MODE_FILTER = 1;
const ON_ALL_THREADS = 1;
const CLONE_THREAD = 0x1_0000;

/** "Not implemented" makes the C library and V8 use another way where they have one. */
export const REFUSAL: number = constants.errno.ENOSYS;
const ALLOW: Instruction = [RETURN, 0x7fff_0000];
const SKIP: Instruction = [RETURN, 0x0005_0000];
const REFUSE: Instruction = [RETURN, 0x0005_0000 + REFUSAL];

/** These act only on the process's own memory, threads and open descriptors. */
const SELF_CONTAINED: readonly SystemCall[] = [
  ...(["futex", "sched_yield", "set_robust_list", "rseq", "getpid", "gettid", "exit", "exit_group"] as const),
  ...(["read", "pread64", "write", "writev", "close", "epoll_ctl", "epoll_pwait"] as const),
  ...(["mmap", "munmap", "mremap", "mprotect", "pkey_mprotect", "brk"] as const),
  ...(["rt_sigaction", "rt_sigprocmask", "rt_sigreturn", "sigaltstack", "restart_syscall"] as const),
  ...(["gettimeofday", "nanosleep", "getrusage", "getrandom"] as const),
];
/** These seem to succeed and do nothing. Refused, they make V8 complain about each lock, and Node hang as it exits. */
const SKIPPED: readonly SystemCall[] = ["sched_getparam", "sched_getscheduler", "fsync"];
/** A negative id would name another process's CPU clock. */
const OWN_CLOCKS = [0, 1, 2, 3, 4, 5, 6, 7];
/** NORMAL, DONTNEED, FREE, DONTFORK, DOFORK, HUGEPAGE, NOHUGEPAGE, DONTDUMP and DODUMP. */
const ORDINARY_ADVICE = [0, 4, 8, 10, 11, 14, 15, 16, 17];

function onCall(call: SystemCall, verdict: readonly Instruction[]): Instruction[] {
  return [[JUMP_IF_EQUAL, numberOf(call), 0, verdict.length], ...verdict];
}

/** It reads the argument's low half, which is all that the kernel reads of an `int`. */
function allowIfOneOf(argument: number, values: readonly number[]): Instruction[] {
  const tests = values.map((value, index): Instruction => [JUMP_IF_EQUAL, value, values.length - index]);
  return [[LOAD, FIRST_ARGUMENT + 8 * argument], ...tests, REFUSE, ALLOW];
}

/** Whether it took effect is for a probe to find. */
function install(rules: readonly Instruction[]): void {
  const program: Instruction[] = [
    // Another architecture's calls have other numbers.
    [LOAD, ARCHITECTURE],
    [JUMP_IF_EQUAL, OWN_ARCHITECTURE, 1],
    REFUSE,
    [LOAD, CALL_NUMBER],
    ...rules,
  ];
  // One buffer holds `struct sock_fprog` and the code that it points to, so that neither is freed before the call.
  const filter = Buffer.alloc(HEADER_BYTES + program.length * INSTRUCTION_BYTES);
  const code = filter.subarray(HEADER_BYTES);
  for (const [index, [operation, operand, skipIfTrue = 0, skipIfFalse = 0]] of program.entries()) {
    const at = index * INSTRUCTION_BYTES;
    code.writeUInt16LE(operation, at);
    code.writeUInt8(skipIfTrue, at + 2);
    code.writeUInt8(skipIfFalse, at + 3);
    code.writeUInt32LE(operand, at + 4);
  }
  filter.writeUInt16LE(program.length, 0);
  filter.writeBigUInt64LE(addressOf(filter) + BigInt(HEADER_BYTES), 8);
  systemCall("seccomp", SET_MODE_FILTER, ON_ALL_THREADS, filter);
}

/** No filter sees what is done through a ring, and Node comes to depend on one if it can make one as it starts. */
export function refuseIoUring(): void {
  install([...onCall("io_uring_setup", [REFUSE]), ALLOW]);
}

/** From now on no thread can open a file or a socket, start a process or address another. It cannot be undone. */
export function allowOnlyComputing(): void {
  install([
    ...SELF_CONTAINED.flatMap((call) => onCall(call, [ALLOW])),
    ...SKIPPED.flatMap((call) => onCall(call, [SKIP])),
    ...onCall("clock_gettime", allowIfOneOf(0, OWN_CLOCKS)),
    ...onCall("clock_getres", allowIfOneOf(0, OWN_CLOCKS)),
    ...onCall("clock_nanosleep", allowIfOneOf(0, OWN_CLOCKS)),
    ...onCall("madvise", allowIfOneOf(2, ORDINARY_ADVICE)),
    ...onCall("kill", allowIfOneOf(0, [process.pid])),
    ...onCall("tgkill", allowIfOneOf(0, [process.pid])),
    ...onCall("clone", [[LOAD, FIRST_ARGUMENT], [JUMP_IF_ANY_BIT, CLONE_THREAD, 1], REFUSE, ALLOW]),
    REFUSE,
  ]);
}
