import type { Caller } from '../shared/calls.ts';
import type { Delivered } from '../shared/signals.ts';

export interface SubagentInput {
  agent: string;
  caller: Caller;
  /** The member whose read access and budget the subagent uses. */
  member: string;
  model: string;
  team: string | null;
}

export type SubagentEvent = Delivered<
  'TELL' | 'TURN_ENDED' | 'TURN_FAILED' | 'TURN_STOPPED' | 'CANCEL',
  unknown
>;
