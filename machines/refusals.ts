import { NO_TASK } from './call/wording.ts';
import { type Address, chartOf, listed } from './shared/addresses.ts';
import { type Directive, refuse } from './shared/outbox.ts';
import { all, find, requestIdsOf } from './shared/select.ts';
import type { Signal } from './shared/signals.ts';
import { listOf } from './shared/text.ts';
import { isIn, stateOf, type View } from './shared/view.ts';

type AnyRequest = Extract<Signal, { caller: unknown }>;

const WHEN_IT_WORKS: Partial<Record<AnyRequest['type'], string>> = {
  CLAIM: 'Only a pending task can be claimed, by a teammate who has no other.',
  AMEND:
    'Only a task that has not started can be changed. Pass "release" or "retry" with the change.',
  RETRY: 'Only a failed task can be retried; that also brings back the tasks it skipped.',
  RELEASE: 'Only a task in progress can be released.',
  CANCEL_TASK: 'It is too late to cancel it.',
  SPAWN: 'Only the Lead spawns, from a granted approval. Call propose_team for a new one.',
  CLAIM_TASK: 'Only a teammate with no task, who was not asked to stop, can claim one.',
  SUBMIT_PLAN: 'Your last plan is still under review. End your turn to wait for the decision.',
  DECIDE: 'A request is decided once, and only by its reviewer.',
  RESPOND: 'A shutdown request is answered once, by the teammate that it was sent to.',
  REQUEST_PLAN: 'Only the Lead asks for plans.',
  REQUEST_SHUTDOWN: 'Only the Lead asks for shutdowns.',
  END_TURN: 'Only a Lead at work has this. A teammate ends its turn by calling no tool.',
  READ_MAIL: "A model leads this run, so the Lead's mail is its own.",
};

function openRequests(view: View): string[] {
  return requestIdsOf([
    ...all(view, 'approval').filter((approval) => isIn(approval, 'pending')),
    ...all(view, 'plan-gate').filter((gate) => isIn(gate, 'pending')),
  ]);
}

/** An unknown name is refused with the valid ones. */
function whatExists(view: View, to: Address, request: AnyRequest): string {
  switch (request.type) {
    case 'COMPLETE':
    case 'FAIL':
    case 'SUBMIT_PLAN':
      return NO_TASK;
    case 'CLAIM': {
      const ids = all(view, 'task', listed.tasksIn('pending')).map(({ context }) => context.id);
      return `There is no such task. Pending tasks: ${listOf(ids)}.`;
    }
    case 'SPAWN': {
      const granted = all(view, 'approval', listed.proposals).filter(
        (a) => stateOf(a) === 'granted',
      );
      const ids = granted.map(({ context }) => context.id);
      return `There is no such approval; propose_team gives one. Granted: ${listOf(ids)}.`;
    }
    case 'DECIDE':
      return `No such request is waiting. Waiting: ${listOf(openRequests(view))}.`;
    case 'SUBMIT_REVIEW':
      return 'No review is under way.';
    case 'RESPOND':
      return 'There is no such shutdown request. Use the id in its envelope.';
    default: {
      const names = all(view, 'teammate').map(({ context }) => context.name);
      return `There is no teammate ${to.slice(to.indexOf(':') + 1)}. Teammates: ${listOf(names)}.`;
    }
  }
}

/** Every request gets exactly one reply: a refusal, if no transition took it. */
export function refuseUnhandled(view: View, to: Address, event: Signal): Directive[] {
  if (!('caller' in event)) return [];

  const actor = find(view, to);
  if (!actor) return [refuse(event.caller, whatExists(view, to, event))];

  const subject = to === chartOf(to) ? `The ${to}` : `The ${to.replace(':', ' ')}`;
  const hint = WHEN_IT_WORKS[event.type] ?? 'That is not possible now.';
  return [refuse(event.caller, `${subject} is ${stateOf(actor)}. ${hint}`)];
}
