// From a rule to a run: a counterexample, the checked charts, generated tests and a scripted team.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { startRun } from 'partitur';
import { all, isIn, noteOf, withChart } from 'partitur/machines';
import {
  call,
  choices,
  complete,
  generatePaths,
  replayPath,
  scriptedScenarios,
  scriptedTeam,
  startScriptedModel,
  untakenTransitions,
  verify,
  write,
} from 'partitur/testing';
import { describe, expect, onTestFinished, test } from 'vitest';
import protocol from './protocol.mjs';

const { giveUp, task, team, teammate } = choices;

const REVIEWER = { role: 'reviewer', read_only: true };

/** The rule, stated without a look at the charts' guards. */
const approvedByAnother = {
  name: 'only work that a second teammate approved is in the merge queue',
  state({ world }) {
    const tasks = all(world, 'task');
    const isApproved = ({ context: { commit, owner } }) =>
      tasks.some(
        (review) =>
          isIn(review, 'completed') &&
          review.context.owner !== owner &&
          noteOf(world, 'task', review.context.id).description.includes(`commit ${commit}.`),
      );

    const slipped = tasks.find((one) => isIn(one, 'integrating.queued') && !isApproved(one));
    return slipped && `Nobody approved ${slipped.context.id}.`;
  },
};

const scenario = {
  name: 'review',
  description: 'a reviewer who objects or is stopped, a cancelled task, crashes',
  disturbances: 2,
  // An id that the first review would like to have.
  tasks: [task('review-1')],
  teammates: [teammate('ann'), teammate('bob', REVIEWER)],
  mischief: (name) => (name === 'bob' ? [[giveUp]] : []),
  commands: () => [{ command: 'stop', name: 'bob' }, { command: 'stop' }],
  crashes: true,
};

async function violationOf(changed) {
  const options = { protocol: changed, scenarios: [scenario], invariants: [approvedByAnother] };
  const [violation] = (await verify(options)).violations;

  return violation && [violation.message, ...violation.trace.map(({ label }) => label)].join('\n');
}

describe('the checker', () => {
  test('shows how the built-in protocol breaks the rule', async () => {
    expect(await violationOf(undefined)).toMatch(
      /^Nobody approved review-1.*ann calls complete_task/s,
    );
  });

  test('shows that a review must not wait for a reviewer who has gone', async () => {
    const guards = { nobodyCanReview: () => false };
    const patient = withChart(
      'review',
      protocol.charts.review.machine.provide({ guards }),
      protocol,
    );

    expect(await violationOf(patient)).toMatch(/can neither finish.*stop {"name":"bob"}/s);
  });

  test('finds that the changed protocol keeps the rule, and every built-in guarantee', async () => {
    expect(await violationOf(protocol)).toBeUndefined();
  });
});

describe('generated paths', async () => {
  // The built-in scenarios have no reviewer, so those that get as far as a hand-in are given one.
  const withReviewer = ({ given = [], ...rest }) => ({
    ...rest,
    given: [team([], teammate('eve', REVIEWER)), ...given],
  });
  const reviewed = Object.entries(scriptedScenarios).map(([name, one]) => [
    `${name}, reviewed`,
    withReviewer(one),
  ]);

  const paths = await generatePaths({
    protocol,
    scenarios: { ...scriptedScenarios, ...Object.fromEntries(reviewed) },
  });

  test('take every transition', () => {
    expect(untakenTransitions(protocol, paths)).toEqual([]);
  });

  const scenarios = [...new Set(paths.map(({ scenario }) => scenario))];

  test.for(scenarios)('keep the rule on the real host: %s', async (name) => {
    for (const path of paths.filter(({ scenario }) => scenario === name))
      await replayPath(path, { protocol, invariants: [approvedByAnother] });
  });
});

test('a scripted team merges only what its reviewer approved', async () => {
  const scratch = mkdtempSync(join(tmpdir(), 'second-approver-'));
  onTestFinished(() => rmSync(scratch, { recursive: true }));

  const [cwd, home] = [join(scratch, 'project'), join(scratch, 'home')];
  const env = { PATH: process.env.PATH, HOME: home, PARTITUR_HOME: home };
  const git = (...args) => execFileSync('git', args, { cwd, env, encoding: 'utf8' });
  execFileSync('git', ['init', '--quiet', cwd], { env });

  // Bob objects to the first version that he is shown, and Ann mends it.
  const bob = ({ task: review, news }) =>
    review &&
    (news.includes('+Helo') ? call('fail_task', { reason: 'A typo.' }) : complete('Fine.'));
  const greet = ['Helo\n', 'Hello\n'].map((text) => [write('greeting.txt', text), complete()]);
  const model = await startScriptedModel(
    scriptedTeam({
      members: ['ann', { name: 'bob', ...REVIEWER, script: bob }],
      tasks: { greet: { script: greet } },
    }),
  );
  onTestFinished(() => model.close());

  const run = await startRun({
    goal: 'Greet.',
    cwd,
    env: { ...env, ...model.env },
    config: { team: 2 },
    protocol,
  });
  const { outcome, branch, tasks } = await run.ended;

  expect(outcome).toBe('done');
  expect(tasks.map(({ id, state }) => `${id} ${state}`)).toEqual([
    'greet completed',
    'review-1 cancelled',
    'review-2 completed',
  ]);
  expect(git('log', '--patch', '--format=', branch).match(/^\+Hel.*/gm)).toEqual(['+Hello']);
});
