import { at, LEAD } from '../../../machines/shared/addresses.ts';
import type { Scenario } from '../scenario.ts';
import { bash, COMPLETE, FAIL, PROGRAMS, task, teammate, WRITE } from '../surroundings/calls.ts';
import { each, message, misrouted, PROSE } from './parts.ts';

const mischief: Scenario['mischief'] = (agent) =>
  agent === LEAD ? [] : [PROSE, [COMPLETE, bash('curl')], ...each(bash('rm'), FAIL, message(LEAD))];

/** These stand for a Lead that is awake, which would multiply the states. */
const strays: Scenario['strays'] = () => [
  misrouted(LEAD, at.teammate('ann'), { type: 'REQUEST_PLAN' }),
  misrouted(LEAD, at.teammate('ann'), { type: 'REQUEST_SHUTDOWN' }),
  misrouted(LEAD, at.task('a'), {
    type: 'RELEASE',
    changes: { addBlockedBy: [], description: null },
  }),
];

const commands: Scenario['commands'] = () => [
  { command: 'send', to: 'ann', text: 'From the user.', interrupt: true },
  { command: 'stop' },
];

export const agent: Scenario = {
  name: 'agent',
  description:
    'an agent program under a tight budget: side calls, faults, a gate that shuts, mail, stopping, crashes',
  disturbances: 2,
  settings: { agents: PROGRAMS, budget: 2, onAsk: 'wait', maxWaitMs: 30_000 },
  tasks: [task('a')],
  teammates: [teammate('ann', { model: 'agent:metered' })],
  work: [WRITE],

  mischief,
  commands,
  strays,
  faults: ['throttled', 'account'],
  git: ['conflict'],
  crashes: true,
};

export const signIn: Scenario = {
  name: 'sign-in',
  description:
    'an agent program with its own sign-in and few turns: plans, mail, stopping, continuing, crashes',
  disturbances: 2,
  settings: { agents: PROGRAMS, maxTurns: 3, onAsk: 'wait' },
  tasks: [task('a')],
  teammates: [teammate('ann', { model: 'agent:signed-in', require_plan: true })],
  work: [WRITE],

  mischief,
  commands,
  strays,
  crashes: true,
  continues: true,
};
