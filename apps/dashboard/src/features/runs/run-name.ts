const SHORT_ID_CHARS = 8;

export const shortId = (run: string): string => run.slice(0, SHORT_ID_CHARS);

export const runName = (run: string, intent: string | undefined): string => intent || `Run ${shortId(run)}`;
