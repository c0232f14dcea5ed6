import type { Address } from '../shared/addresses.ts';
import type { Caller } from '../shared/calls.ts';
import type { Letter } from '../shared/mail.ts';
import type { Commands } from '../shared/settings.ts';
import type { Delivered } from '../shared/signals.ts';
import type { Proposal } from '../shared/work.ts';

export type Scope =
  | ({ kind: 'team' } & Omit<Proposal, 'rationale'>)
  /** One operation, by one agent, on one task. `digest` stands for the exact arguments. */
  | {
      kind: 'permission';
      asker: Address;
      task: string | null;
      digest: string;
      rule: string | null;
    }
  /** A host that set-up needs. No agent asks, and no author is to blame if it is refused. */
  | { kind: 'host'; host: string; rule: string };

export interface ApprovalInput {
  id: string;
  caller: Caller;
  scope: Scope;
}

export interface ApprovalContext extends ApprovalInput {
  spawned: string[];
}

export interface ApprovalFacts {
  /** How many more teammates `--team` covers. */
  headcountLeft: number;
  someoneWillAnswer: boolean;
  /** What a request for a permission is about. */
  operation: string;
  commands: Commands;
  /** What the user wrote to the asker while it waits. */
  fromUser: Letter[];
  isAskedToStop: boolean;
  nameIsFree: boolean;
  /** Once a run closes, nobody would ever dismiss a newcomer. */
  runTakesMembers: boolean;
  nextSlot: number;
  model: string;
}

export type ApprovalEvent = Delivered<
  | 'ASK'
  | 'RECONSIDER'
  | 'ALLOW'
  | 'DECIDE'
  | 'MAIL_WAITING'
  | 'CANCEL'
  | 'SPAWN'
  | 'JOINED'
  | 'USED',
  ApprovalFacts
>;
