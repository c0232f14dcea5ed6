import { at, LEAD } from '../../../machines/shared/addresses.ts';
import { all } from '../../../machines/shared/select.ts';
import type { View } from '../../../machines/shared/view.ts';
import type { Scenario } from '../scenario.ts';
import {
  COMPLETE,
  FAIL,
  proposeTeam,
  READ,
  SUBAGENT,
  spawnTeammate,
  task,
  teammate,
  use,
} from '../surroundings/calls.ts';
import type { Stray } from '../surroundings/choice.ts';
import { each, message, misrouted, PROSE, tasksIn } from './parts.ts';

function strayClaims(view: View): Stray[] {
  const busy = all(view, 'teammate').filter(({ context }) => context.task !== null);

  return busy.flatMap(({ context: { name, role, slot, readOnly, requirePlan, task: own } }) => [
    misrouted(LEAD, at.task(own ?? ''), { type: 'FAIL', reason: 'Not mine.' }),
    ...tasksIn(view, 'pending').map(({ id }) =>
      misrouted(name, at.task(id), {
        type: 'CLAIM',
        claimant: { name, role, slot, readOnly, requirePlan },
      }),
    ),
  ]);
}

const LEAD_MISCHIEF = each(
  use('create_tasks', { tasks: [task('x', { blocked_by: ['x'] })] }),
  use('create_tasks', { tasks: [task('x', { check: 'rm' })] }),
  use('create_tasks', { tasks: ['v', 'w', 'x', 'y', 'z'].map((id) => task(id)) }),
  use('update_task', { task_id: 'a', add_blocked_by: ['a'] }),
  use('update_task', { task_id: 'c', add_blocked_by: ['a'] }),
  use('update_task', { task_id: 'a', action: 'release' }),
  use('update_task', { task_id: 'a', action: 'cancel' }),
  use('update_task', { task_id: 'a', action: 'retry' }),
  use('review_plan', { request_id: 'req_1', approve: true }),
  proposeTeam([teammate('User')]),
  proposeTeam([teammate('ann'), teammate('bob'), teammate('Ann')]),
  spawnTeammate('req_1', 'eve'),
  spawnTeammate('req_1', 'ann', 'a'),
  spawnTeammate('req_1', 'ann', 'b'),
  spawnTeammate('req_1', 'bob', 'a'),
  spawnTeammate('req_9', 'bob'),
);

const TEAMMATE_MISCHIEF = [
  PROSE,
  [COMPLETE, COMPLETE],
  ...each(
    FAIL,
    use('claim_task', { task_id: 'c' }),
    use('list_teammates'),
    use('update_task', { task_id: 'c', action: 'cancel' }),
    proposeTeam([teammate('eve')]),
    spawnTeammate('req_1', 'bob'),
  ),
];

export const claim: Scenario = {
  name: 'claim',
  description: 'unsound graphs, bad names, forged approvals, rival claims, prose, denial, expiry',
  disturbances: 2,
  settings: { maxTasks: 4, onAsk: 'wait' },
  staffedByLead: true,
  tasks: [
    task('a'),
    task('b', { role: 'reviewer', read_only: true }),
    task('c', { read_only: true }),
  ],
  teammates: [teammate('ann'), teammate('bob', { role: 'reviewer', read_only: true })],
  mischief: (agent) => (agent === LEAD ? LEAD_MISCHIEF : TEAMMATE_MISCHIEF),
  strays: strayClaims,
};

export const mail: Scenario = {
  name: 'mail',
  description: "messages, broadcasts, subagents, the user's interruptions, faults, crashes",
  disturbances: 2,
  settings: { concurrency: 2 },
  tasks: [task('a', { read_only: true }), task('b', { read_only: true, wake_lead: true })],
  teammates: [teammate('ann'), teammate('bob', { fresh_context: true })],

  mischief(agent) {
    const broadcast = use('broadcast', { content: 'To all.' });
    const endTurn = use('end_turn', { message: 'Waiting.' });

    if (agent === LEAD)
      return [...each(message('ann'), message('nobody'), broadcast), [endTurn, message('ann')]];
    if (agent === 'ann') return each(message('bob'), message('bob', true), SUBAGENT, broadcast);
    if (agent === 'bob') return [[message('ann'), message(LEAD)], [READ], PROSE];
    return each(message(LEAD), SUBAGENT);
  },
  faults: ['overflow', 'refused'],
  crashes: true,
  commands: () => [
    { command: 'send', to: 'ann', text: 'From the user.', interrupt: true },
    { command: 'send', to: LEAD, text: 'From the user.' },
    { command: 'hush' },
  ],
  strays: () => [
    misrouted('ann', at.lead, { type: 'END_TURN' }),
    misrouted('ann', at.run, { type: 'STOP_RUN' }),
  ],
};
