export type MailType =
  | 'message'
  | 'broadcast'
  | 'result'
  | 'idle_notification'
  | 'base_checked'
  | 'new_rules'
  | 'run_changed'
  | 'plan_approval_request'
  | 'plan_approval_response'
  | 'shutdown_request'
  | 'shutdown_response'
  | 'permission_request'
  | 'error';

export interface Draft {
  type: MailType;
  /** Always filled in by a chart, from the request's caller. */
  from: string;
  content: string;
  request?: string;
  task?: string;
  /** Overrides how soon mail of this type is usually read. */
  priority?: 'urgent' | 'quiet';
  /** A program's own fields. They stay apart, so that none can stand in for a field above. */
  metadata?: Record<string, unknown>;
}

/** Whether a letter wakes its reader now, once nothing else moves, or never by itself. */
export type Urgency = 'now' | 'later' | 'never';

export interface Letter extends Draft {
  id: string;
  to: string;
  urgency: Urgency;
}

export interface Inbox {
  letters: readonly Letter[];
  /** How many letters there are of each urgency, so that nobody has to count. */
  now: number;
  later: number;
}

/** The inbox for mail whose recipient will never read it. */
export const DEAD_LETTERS = 'dead letters';
