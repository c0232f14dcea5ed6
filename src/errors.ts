/** The user asked for something that cannot work. The message names the cause and the next step. */
export class UsageError extends Error {
  override name = 'UsageError';
}

/** Work cannot go on until a person acts. The run pauses, and the effect runs again on resume. */
export class BlockedError extends Error {
  override name = 'BlockedError';
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
