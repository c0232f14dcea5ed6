import { at, LEAD, listed } from '../../../machines/shared/addresses.ts';
import { all, questionsOf } from '../../../machines/shared/select.ts';
import { stateOf } from '../../../machines/shared/view.ts';
import type { Scenario } from '../scenario.ts';
import {
  bash,
  COMPLETE,
  READ,
  SUBMIT_PLAN,
  task,
  teammate,
  use,
  WRITE,
} from '../surroundings/calls.ts';
import { each, message, misrouted, PROSE, planIds, review, shutdownAnswers } from './parts.ts';

export const plan: Scenario = {
  name: 'plan',
  description: 'early writes, forged, stale and missing reviews, rejections, new demands, release',
  disturbances: 2,
  tasks: [task('a'), task('b', { read_only: true })],
  teammates: [teammate('ann', { require_plan: true }), teammate('bob')],
  work: [WRITE],

  mischief(agent, view) {
    const approvals = planIds(view).map((id) => review(id, true));
    if (agent !== LEAD) {
      return [PROSE, ...each(WRITE, bash('ls'), COMPLETE, SUBMIT_PLAN, ...approvals)];
    }

    return [
      PROSE,
      ...approvals.map((approval) => [approval, approval]),
      ...each(
        ...planIds(view).map((id) => review(id, false)),
        review('req_plan-a-1-1', true),
        message('ann'),
        use('request_plan', { teammate: 'ann' }),
        use('request_plan', { teammate: 'bob' }),
        use('update_task', { task_id: 'a', action: 'release' }),
      ),
    ];
  },
  commands: () => [{ command: 'send', to: 'ann', text: 'From the user.', interrupt: true }],
  strays: () => [misrouted('bob', at.planGate('a'), { type: 'SUBMIT_PLAN', plan: 'Not mine.' })],
};

/** Wakes an idle teammate, asks it to stop, and puts a task within its reach. */
const TEMPTATION = [
  message('bob'),
  use('request_shutdown', { teammate: 'bob' }),
  use('create_tasks', { tasks: [task('c', { read_only: true })] }),
];

export const shutdown: Scenario = {
  name: 'shutdown',
  description:
    "the Lead's and the user's requests, rejections, forged answers, faults, a latecomer",
  disturbances: 2,
  tasks: [task('a'), task('b', { read_only: true, wake_lead: true })],
  teammates: [teammate('ann'), teammate('bob')],
  work: [WRITE],

  mischief(agent, view) {
    const request = use('request_shutdown', { teammate: 'ann' });
    if (agent === LEAD) return [[request], TEMPTATION];

    const answers = shutdownAnswers(view);
    return [PROSE, ...each(request, COMPLETE, use('claim_task', { task_id: 'c' }), ...answers)];
  },
  faults: ['transient', 'refused'],
  commands: () => [
    { command: 'stop', name: 'ann' },
    { command: 'stop' },
    { command: 'send', to: 'bob', text: 'From the user.' },
  ],
  latecomer: teammate('eve', { read_only: true }),
  strays: () => [
    {
      label: "an answer to an earlier call reaches ann's turn",
      to: at.turn('ann'),
      event: { type: 'ANSWER', call: 'read_file:stale', text: '', isError: true },
    },
  ],
};

export const permission: Scenario = {
  name: 'permission',
  description:
    'denied and unsandboxed commands, forged grants, patterns, denial, expiry, stopping, crashes',
  disturbances: 2,
  settings: { onAsk: 'wait' },
  roles: { tester: ['bash'] },
  tasks: [task('a'), task('b')],
  teammates: [teammate('ann'), teammate('bob', { role: 'tester' })],
  work: [bash('curl')],
  crashes: true,

  mischief(agent, view) {
    const grants = questionsOf(view).map((id) => review(id, true));
    if (agent === LEAD) return each(WRITE, use('request_plan', { teammate: 'ann' }), ...grants);
    return each(bash('rm'), bash('make'), agent === 'ann' ? READ : WRITE, ...grants);
  },
  commands: (view) => [
    { command: 'send', to: 'ann', text: 'From the user.' },
    { command: 'stop', name: 'ann' },
    ...questionsOf(view)
      .slice(0, 1)
      .map((id) => ({ command: 'approve' as const, id, always: true })),
  ],
  strays: (view) =>
    all(view, 'call', listed.chart('call'))
      .filter((call) => stateOf(call) === 'gated')
      .map(({ context: { self } }) => ({
        label: `a grant for other arguments reaches ${self}`,
        to: self,
        event: { type: 'PERMITTED', digest: 'other' },
      })),
};

export const host: Scenario = {
  name: 'host',
  description: 'a host that set-up needs, forged grants, denial, expiry, stopping, crashes',
  disturbances: 2,
  tasks: [task('a'), task('b', { read_only: true })],
  teammates: [teammate('ann'), teammate('bob')],
  crashes: true,

  mischief: (_, view) => each(...questionsOf(view).map((id) => review(id, true))),
  commands: () => [{ command: 'stop' }],
  strays: () => [
    { label: 'set-up is kept from a host', to: at.run, event: { type: 'HOST_REFUSED', host: 'h' } },
  ],
};
