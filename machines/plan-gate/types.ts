import type { Caller } from '../shared/calls.ts';
import type { Delivered } from '../shared/signals.ts';

export interface PlanGateInput {
  task: string;
  attempt: number;
  owner: string;
  reviewer: 'lead' | 'user';
}

export interface PlanGateContext extends PlanGateInput {
  submissions: number;
  reminders: number;
  /** The `submit_plan` call, while it still waits for the decision. */
  waiter: Caller | null;
}

export interface PlanGateFacts {
  /** The owner has an unread direct message or shutdown request. */
  ownerIsAddressed: boolean;
}

export type PlanGateEvent = Delivered<
  | 'OPEN'
  | 'REQUIRE'
  | 'SUBMIT_PLAN'
  | 'DECIDE'
  | 'OVERLOOKED'
  | 'MAIL_WAITING'
  | 'CANCEL'
  | 'CLOSE',
  PlanGateFacts
>;
