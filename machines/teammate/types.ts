import type { Caller } from '../shared/calls.ts';
import type { Letter } from '../shared/mail.ts';
import type { Role } from '../shared/roles.ts';
import type { Delivered } from '../shared/signals.ts';
import type { MemberSpec } from '../shared/work.ts';
import type { Conversation, History } from './history.ts';

export interface TeammateInput extends MemberSpec {
  model: string;
  /** The approval that this teammate came from, and whose budget it spends. */
  team: string;
  slot: number;
}

export interface TeammateContext extends TeammateInput {
  task: string | null;
  /** Null for one that joined under format 1, which always keeps its history. */
  history: History | null;
  reminders: number;
  /** Who waits to hear how a claim went. */
  asker: Caller | null;
  /** The Lead asked for a plan while this teammate had no task. */
  planNext: boolean;
  shutdown: { requests: number; pending: string | null; outcome: 'approved' | 'forced' | null };
}

export interface HandOver {
  history: History;
  /** Null where the next task opens a conversation anyway. */
  conversation: Conversation | null;
  rate: number;
  /** What a fresh start opens with. */
  opening: string;
}

export interface TeammateFacts {
  hasUrgentMail: boolean;
  unread: readonly Letter[];
  /** A task that is being given back has none any more. */
  hasAPlanGate: boolean;
  planIsUnderReview: boolean;
  role: Role | undefined;
  brief: string;
  newRules: string | undefined;
  /** Selected only when the lease is handed over. */
  assignment: string;
  /** The same. An agent program's turn counts no tokens, so it has none. */
  handOver: HandOver | null;
  graceMs: number;
}

export type TeammateEvent = Delivered<
  | 'JOIN'
  | 'OFFER'
  | 'NO_WORK'
  | 'NUDGE'
  | 'MAIL'
  | 'MAIL_WAITING'
  | 'CLAIM_TASK'
  | 'ANSWER'
  | 'ASSIGNED'
  | 'LEASED'
  | 'LEASE_REVOKED'
  | 'TASK_ENDED'
  | 'TURN_ENDED'
  | 'TURN_FAILED'
  | 'TURN_STOPPED'
  | 'REQUEST_PLAN'
  | 'REQUEST_SHUTDOWN'
  | 'SHUTDOWN_REJECTED'
  | 'DISMISS',
  TeammateFacts
>;
