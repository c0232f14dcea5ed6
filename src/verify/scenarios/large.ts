import { LEAD } from '../../../machines/shared/addresses.ts';
import { all } from '../../../machines/shared/select.ts';
import type { View } from '../../../machines/shared/view.ts';
import type { Scenario } from '../scenario.ts';
import {
  bash,
  COMPLETE,
  FAIL,
  proposeTeam,
  READ,
  SUBAGENT,
  SUBMIT_PLAN,
  spawnTeammate,
  task,
  teammate,
  use,
  WRITE,
} from '../surroundings/calls.ts';
import type { Use } from '../surroundings/choice.ts';
import { each, message, PROSE, planIds, review, shutdownAnswers, tasksIn } from './parts.ts';

export interface TeamShape {
  members: { readOnly: boolean; requirePlan: boolean; freshContext: boolean }[];
  /** `after` picks prerequisites among the earlier tasks. */
  tasks: { readOnly: boolean; hasCheck: boolean; after: number[] }[];
  startsRed: boolean;
  concurrency: number;
  planReviewer: 'lead' | 'user';
  onAsk: 'deny' | 'wait';
}

function reviews(view: View): Use[] {
  return planIds(view).flatMap((id) => [review(id, true), review(id, false)]);
}

function leadMischief(names: string[], ids: string[], view: View): Use[][] {
  const updates = ids.flatMap((id, position) => [
    ...['cancel', 'retry', 'release'].map((action) => use('update_task', { task_id: id, action })),
    use('update_task', { task_id: id, add_blocked_by: [ids.at(position - 1)] }),
  ]);
  const orders = names.flatMap((name) => [
    message(name),
    use('request_plan', { teammate: name }),
    use('request_shutdown', { teammate: name }),
  ]);
  const growth = [
    use('create_tasks', { tasks: [task('extra', { blocked_by: ids.slice(0, 1) })] }),
    proposeTeam([teammate('extra')]),
    ...all(view, 'approval').map(({ context }) => spawnTeammate(context.id, 'extra', ids.at(-1))),
  ];

  const broadcast = use('broadcast', { content: 'To all.' });
  return [PROSE, ...each(broadcast, SUBAGENT, ...updates, ...orders, ...growth, ...reviews(view))];
}

function teammateMischief(names: string[], ids: string[], view: View): Use[][] {
  const answers = shutdownAnswers(view);
  const claims = ids.map((id) => [use('claim_task', { task_id: id }), WRITE]);

  return [
    PROSE,
    [SUBAGENT, READ, SUBAGENT],
    [COMPLETE, WRITE, COMPLETE],
    [FAIL, WRITE],
    ...['ls', 'rm', 'curl', 'make'].map((command) => [bash(command), WRITE]),
    ...claims,
    ...each(SUBMIT_PLAN, message(LEAD), ...names.map((name) => message(name)), ...answers),
    ...each(...reviews(view)),
  ];
}

/** A team too large to search, in which all that the small scenarios try can happen together. */
export function largeScenario({ members, tasks, startsRed, ...settings }: TeamShape): Scenario {
  const names = members.map((_, position) => `m${position + 1}`);
  const ids = tasks.map((_, position) => `t${position + 1}`);

  return {
    name: 'simulation',
    description: 'anything',
    disturbances: Number.POSITIVE_INFINITY,
    settings: { ...settings, budget: 1_000, maxWaitMs: 2_000, taskTimeoutMs: 7_200_000 },

    teammates: members.map(({ readOnly, requirePlan, freshContext }, position) =>
      teammate(`m${position + 1}`, {
        read_only: readOnly,
        require_plan: requirePlan,
        fresh_context: freshContext,
      }),
    ),
    tasks: tasks.map(({ readOnly, hasCheck, after }, position) =>
      task(`t${position + 1}`, {
        read_only: readOnly,
        check: hasCheck ? 'own' : undefined,
        blocked_by: position === 0 ? [] : after.map((pick) => `t${(pick % position) + 1}`),
      }),
    ),
    latecomer: teammate('late'),
    startsRed,
    work: [WRITE],

    mischief: (agent, view) => (agent === LEAD ? leadMischief : teammateMischief)(names, ids, view),
    faults: ['throttled', 'transient', 'account', 'invalid', 'overflow', 'truncated', 'refused'],
    git: ['red', 'fails its own check', 'empty', 'lost', 'conflict', 'all conflict'],
    crashes: true,
    commands: (view) => [
      { command: 'hush' },
      // An early stop would leave most of the run untried.
      ...(tasksIn(view, 'completed').length >= ids.length / 2
        ? [{ command: 'stop' as const }]
        : []),
      ...[LEAD, ...names].flatMap((to) =>
        [true, false].map((interrupt) => ({
          command: 'send' as const,
          to,
          text: 'Hi.',
          interrupt,
        })),
      ),
      ...names.map((name) => ({ command: 'stop' as const, name })),
    ],
  };
}
