import { ProgramError } from "@reprise/language/syntax";
import { nearestNames } from "@reprise/util/tool-names";

const TASK_LIST_ERROR = "TaskListError";

/** Within `inTask`, the message continues a sentence that starts with the task's name. */
export function taskListError(message: string, task?: string): ProgramError {
  return new ProgramError({ name: TASK_LIST_ERROR, message, task });
}

export function noSuchTask(use: string, wanted: string, ids: ReadonlySet<string>): ProgramError {
  return taskListError(
    `${use}, but there is no task "${wanted}". Nearest: ${nearestNames(wanted, [...ids]).join(", ")}.`,
  );
}

/** Makes every refusal of `passes` name the task. */
export function inTask<Result>(id: string, passes: () => Result): Result {
  try {
    return passes();
  } catch (thrown) {
    if (!(thrown instanceof ProgramError)) throw thrown;
    const { name, message } = thrown.error;
    const start = name === TASK_LIST_ERROR ? `The task "${id}"` : `In the task "${id}":`;
    throw new ProgramError({ ...thrown.error, message: `${start} ${message}`, task: id });
  }
}
