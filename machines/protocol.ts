import type { SnapshotFrom } from 'xstate';
import { approvalMachine } from './approval.ts';
import { boardMachine } from './board.ts';
import { callMachine } from './call.ts';
import { approvalFacts } from './facts/approval.ts';
import { boardFacts } from './facts/board.ts';
import { callFacts } from './facts/call.ts';
import { leadFacts } from './facts/lead.ts';
import { limiterFacts } from './facts/limiter.ts';
import { mergeQueueFacts } from './facts/merge-queue.ts';
import { planGateFacts } from './facts/plan-gate.ts';
import { runFacts } from './facts/run.ts';
import { taskFacts } from './facts/task.ts';
import { teamFacts } from './facts/team.ts';
import { teammateFacts } from './facts/teammate.ts';
import { turnFacts } from './facts/turn.ts';
import { leadMachine } from './lead.ts';
import { limiterMachine } from './limiter.ts';
import { mergeQueueMachine } from './merge-queue.ts';
import { planRequestId } from './plan-gate.setup.ts';
import { planGateMachine } from './plan-gate.ts';
import { refuseUnhandled } from './refusals.ts';
import type { RunInput } from './run.setup.ts';
import { runMachine } from './run.ts';
import { shutdownMachine } from './shutdown.ts';
import { subagentMachine } from './subagent.ts';
import { taskMachine } from './task.ts';
import { teamMachine } from './team.ts';
import { teammateMachine } from './teammate.ts';
import type { TurnInput } from './turn.setup.ts';
import { turnMachine } from './turn.ts';
import { at, LEAD, listed } from './vocabulary/addresses.ts';
import type { ProtocolDefinition } from './vocabulary/definition.ts';
import { urgencyOf } from './vocabulary/graph.ts';
import { type Directive, send, spawn } from './vocabulary/outbox.ts';
import type { Settings } from './vocabulary/settings.ts';
import { stateOf } from './vocabulary/view.ts';

const noFacts = () => null;

function taskKeys(snapshot: SnapshotFrom<typeof taskMachine>): string[] {
  const { owner, ownerLeft, role, readOnly, blockedBy } = snapshot.context;
  const state = stateOf(snapshot);
  const keys = [listed.tasksIn(state)];

  if (state === 'pending') keys.push(listed.readyFor(role, readOnly));
  if (state === 'blocked' || state === 'skipped') keys.push(...blockedBy.map(listed.dependentsOf));
  if (['in_progress', 'integrating', 'releasing'].includes(state) && owner && !ownerLeft) {
    keys.push(listed.taskOf(owner));
  }
  return keys;
}

function taskRank(snapshot: SnapshotFrom<typeof taskMachine>) {
  const { context } = snapshot;
  if (!snapshot.matches('pending')) return undefined;

  return { key: listed.readyFor(context.role, context.readOnly), priority: urgencyOf(context) };
}

function planGateKeys(snapshot: SnapshotFrom<typeof planGateMachine>): string[] {
  const { context } = snapshot;
  const request = snapshot.matches('pending') ? [listed.request(planRequestId(context))] : [];

  return [listed.gateOf(context.owner), ...request];
}

function approvalKeys({ context }: SnapshotFrom<typeof approvalMachine>): string[] {
  const kinds = { team: [listed.proposals], host: [listed.hostRequests], permission: [] };
  return [listed.request(context.id), ...kinds[context.scope.kind]];
}

function teammateKeys({ context }: SnapshotFrom<typeof teammateMachine>): string[] {
  return [listed.named(context.name)];
}

/** The charts, and how they compose. These objects are run, drawn, checked and persisted. */
export const protocol = {
  charts: {
    run: { machine: runMachine, facts: runFacts },
    lead: { machine: leadMachine, facts: leadFacts },
    teammate: {
      machine: teammateMachine,
      facts: teammateFacts,
      keys: teammateKeys,
      transient: true,
    },
    turn: { machine: turnMachine, facts: turnFacts, transient: true },
    call: { machine: callMachine, facts: callFacts, transient: true },
    subagent: { machine: subagentMachine, facts: noFacts, transient: true },
    task: {
      machine: taskMachine,
      facts: taskFacts,
      keys: taskKeys,
      rank: taskRank,
    },
    'plan-gate': {
      machine: planGateMachine,
      facts: planGateFacts,
      keys: planGateKeys,
      transient: true,
    },
    shutdown: { machine: shutdownMachine, facts: noFacts },
    approval: { machine: approvalMachine, facts: approvalFacts, keys: approvalKeys },
    'merge-queue': { machine: mergeQueueMachine, facts: mergeQueueFacts },
    limiter: { machine: limiterMachine, facts: limiterFacts },
    board: { machine: boardMachine, facts: boardFacts },
    team: { machine: teamMachine, facts: teamFacts },
  },

  // Work is handed out before anyone concludes that there is none, and a call is granted last,
  // so that it carries all the mail of its commit.
  watchers: [at.board, at.mergeQueue, at.lead, at.run, at.limiter],

  unhandled: refuseUnhandled,
} satisfies ProtocolDefinition;

export type ChartName = keyof typeof protocol.charts;

/** The first input of every run. */
export function genesis(run: RunInput, goal: string, settings: Settings): Directive[] {
  return [
    spawn(at.run, run),
    spawn(at.limiter, undefined),
    spawn(at.board, undefined),
    spawn(at.team, undefined),
    spawn(at.mergeQueue, { tip: run.base }),
    spawn(at.lead, undefined),
    spawn<TurnInput>(at.turn(LEAD), {
      agent: LEAD,
      member: LEAD,
      owner: at.lead,
      profile: 'lead',
      model: settings.leadModel,
      team: null,
    }),
    send(at.run, { type: 'START', goal, settings }),
  ];
}
