import type { Address } from '../shared/addresses.ts';
import type { ActionCall, Caller } from '../shared/calls.ts';
import { type Directive, send, spawn } from '../shared/outbox.ts';

/** Gives a tool call an actor of its own, under the lease and role of `member`. */
export function openCall(
  self: Address,
  call: ActionCall,
  caller: Caller,
  member: string,
): Directive[] {
  const { kind: _kind, id: _id, ...action } = call;
  return [spawn<'call'>(self, { ...action, self, caller, member }), send(self, { type: 'OPEN' })];
}
