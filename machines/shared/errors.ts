/** These never change their meaning. Messages may be reworded in any release. */
export const ERROR_CODES = [
  'CHECK_FAILED',
  'CLUSTER',
  'CONFLICT',
  'DAMAGED',
  'DISK_FULL',
  'DIVERGED',
  'ENVIRONMENT',
  'FILE_ACCESS',
  'GIT_STATE',
  'HOST_REFUSED',
  'INVALID_INPUT',
  'INVALID_PROJECT',
  'INVALID_PROTOCOL',
  'MODEL_UNAVAILABLE',
  'NEWER_FORMAT',
  'NO_API_KEY',
  'NO_REPOSITORY',
  'NO_SUCH_RUN',
  'NOT_RECORDED',
  'OWNED',
  'OWNER_LOST',
  'PROTOCOL_CHANGED',
  'PROTOCOL_MISFIT',
  'REFUSED',
  'RUN_ENDED',
  'RUN_PAUSED',
  'UNTRUSTED',
] as const;

export type ErrorCode = (typeof ERROR_CODES)[number];

interface Details extends ErrorOptions {
  code?: ErrorCode;
}

/** The user asked for something that cannot work. The message names the cause and the next step. */
export class UsageError extends Error {
  override name = 'UsageError';
  readonly code: ErrorCode;

  constructor(message: string, details: Details = {}) {
    super(message, details);
    this.code = details.code ?? 'INVALID_INPUT';
  }
}

/** Work cannot go on until a person acts. The run pauses, and the effect runs again on resume. */
export class BlockedError extends Error {
  override name = 'BlockedError';
  readonly code: ErrorCode;

  constructor(message: string, details: Details = {}) {
    super(message, details);
    this.code = details.code ?? 'ENVIRONMENT';
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
