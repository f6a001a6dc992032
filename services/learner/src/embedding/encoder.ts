/** Turns texts into vectors, by a local model or a remote one. */
export interface Encoder {
  /** How many texts one call may hold. A query waits for at most one such call. */
  readonly batchSize: number;
  /** Whether a query can run beside bulk work instead of waiting its turn. */
  readonly isConcurrent: boolean;
  encode(texts: readonly string[]): Promise<Float32Array[]>;
  close(): Promise<void>;
}
