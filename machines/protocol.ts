import { agentTurnChart } from './agent-turn/index.ts';
import { approvalChart } from './approval/index.ts';
import { boardChart } from './board/index.ts';
import { callChart } from './call/index.ts';
import { finalReviewChart } from './final-review/index.ts';
import { leadChart } from './lead/index.ts';
import { limiterChart } from './limiter/index.ts';
import { mergeQueueChart } from './merge-queue/index.ts';
import { meteredCallChart } from './metered-call/index.ts';
import { planGateChart } from './plan-gate/index.ts';
import { refuseUnhandled } from './refusals.ts';
import { runChart } from './run/index.ts';
import type { RunInput } from './run/types.ts';
import { at, LEAD, listed } from './shared/addresses.ts';
import type { ProtocolDefinition } from './shared/definition.ts';
import { type Directive, send, spawn } from './shared/outbox.ts';
import type { Settings } from './shared/settings.ts';
import type { View } from './shared/view.ts';
import { shutdownChart } from './shutdown/index.ts';
import { subagentChart } from './subagent/index.ts';
import { taskChart } from './task/index.ts';
import { teamChart } from './team/index.ts';
import { teammateChart } from './teammate/index.ts';
import { turnChart } from './turn/index.ts';

/** The charts, and how they compose. These objects are run, drawn, checked and persisted. */
export const protocol = {
  charts: {
    run: runChart,
    lead: leadChart,
    teammate: teammateChart,
    turn: turnChart,
    'agent-turn': agentTurnChart,
    'metered-call': meteredCallChart,
    call: callChart,
    subagent: subagentChart,
    task: taskChart,
    'plan-gate': planGateChart,
    shutdown: shutdownChart,
    approval: approvalChart,
    'merge-queue': mergeQueueChart,
    'final-review': finalReviewChart,
    limiter: limiterChart,
    board: boardChart,
    team: teamChart,
  },

  // Work is handed out before anyone concludes that there is none, and a call is granted last,
  // so that it carries all the mail of its record.
  watchers: [at.board, at.mergeQueue, at.lead, at.run, listed.tagged('watching'), at.limiter],

  unhandled: refuseUnhandled,
} satisfies ProtocolDefinition;

/** Spawns the singletons that a protocol adds, but for those that exist. */
export function ownSingletons({ charts }: ProtocolDefinition, view?: View): Directive[] {
  return Object.entries(charts)
    .filter(([name, { singleton }]) => singleton && !view?.actor(name))
    .map(([name]) => spawn(name, undefined));
}

/** The first input of every run. */
export function firstDirectives(
  run: RunInput,
  goal: string,
  settings: Settings,
  definition: ProtocolDefinition = protocol,
): Directive[] {
  return [
    spawn(at.run, run),
    spawn(at.limiter, undefined),
    spawn(at.board, undefined),
    spawn(at.team, undefined),
    spawn(at.mergeQueue, { tip: run.base }),
    spawn(at.lead, undefined),
    spawn(at.turn(LEAD), {
      agent: LEAD,
      member: LEAD,
      owner: at.lead,
      profile: 'lead',
      model: settings.leadModel,
      team: null,
    }),
    ...ownSingletons(definition),
    send(at.run, { type: 'START', goal, settings }),
  ];
}
