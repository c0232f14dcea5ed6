import { expect, test } from 'vitest';
import * as z from 'zod';
import { hasSideEffects } from '../../machines/shared/calls.ts';
import { defineTool } from '../../src/index.ts';
import { call, complete, read, send, write } from '../../src/testing/index.ts';
import { builtInTools } from '../../src/tools/toolbox.ts';
import { callsOf, filesOn, mailOf, requestsOf, statesOf, until } from '../support/script.ts';
import { stage } from '../support/team.ts';

const planner = { name: 'ann', require_plan: true };
const submit = (plan) => call('submit_plan', { plan });
const review = (request_id, approve) => call('review_plan', { request_id, approve });
const planIn = (mail) => mail.find(({ type }) => type === 'plan_approval_request');

/** Valid input for any tool, from its schema, so that a tool added later is walked too. */
function sampleInput({ schema }) {
  const { properties = {}, required = [] } = z.toJSONSchema(schema, { io: 'input' });
  const samples = { string: 'README.md', boolean: true, number: 1, integer: 1 };
  return Object.fromEntries(
    required.map((name) => [name, properties[name].enum?.[0] ?? samples[properties[name].type]]),
  );
}

test('guarantee 14: every tool with side effects is held while a plan is required, pending or rejected', async () => {
  const added = defineTool({
    name: 'deploy',
    description: 'Deploys.',
    schema: z.object({}),
    effect: 'write',
    run: () => 'Deployed.',
  });
  const actions = [...builtInTools, added].filter(
    (tool) => 'run' in tool && tool.effect !== 'query',
  );
  const everything = actions.map((tool) => call(tool.name, sampleInput(tool)));

  const team = await stage({
    members: [planner],
    tasks: {
      a: {
        script: [
          everything,
          [submit('Plan.'), ...everything],
          'Waiting.',
          [...everything, complete()],
          call('fail_task', { reason: 'Enough.' }),
        ],
      },
    },
    lead: ({ mail, last, heard }) => {
      if (planIn(mail)?.from === 'ann') return send('ann', 'One moment.');
      if (last[0]?.name !== 'send_message') return undefined;
      return until(() => requestsOf(team, 'ann')[2]?.signal.aborted).then(() =>
        review(/req_plan[\w-]+/.exec(heard)[0], false),
      );
    },
  });
  await team.run({ team: 1, allow: ['Bash'] }, { tools: [added] });

  const made = callsOf(team, 'ann');
  for (const tool of actions) {
    const held = made
      .filter(({ name }) => name === tool.name)
      .map(({ text }) => /until your plan is approved/.test(text));
    expect(held, tool.name).toEqual(Array(3).fill(hasSideEffects(tool.effect)));
  }
  expect(made.find(({ name }) => name === 'submit_plan').text).toContain('"pending"');
  expect(made.at(-1)).toMatchObject({ name: 'complete_task', failed: true });
  expect(mailOf(team, 'ann').at(-1)).toMatchObject({ type: 'plan_approval_response' });
});

test('guarantee 14: an approval is for one attempt at one task', async () => {
  const script = ({ attempt, step }) =>
    attempt === 1
      ? [submit('Plan.'), call('fail_task', { reason: 'Again.' })][step]
      : [write('early', 'x'), submit('Plan.'), [write('a', 'x'), complete()]][step];
  const team = await stage({
    members: [planner],
    tasks: { a: { script } },
    lead: ({ mail }) => {
      if (planIn(mail)) return review(planIn(mail).request, true);
      return mail.some(({ type }) => type === 'error')
        ? call('update_task', { task_id: 'a', action: 'retry' })
        : undefined;
    },
  });
  const { branch } = await team.run({ team: 1 });

  expect(filesOn(team, branch)).toEqual(['README.md', 'a']);
});

test('guarantee 15: a review counts only with the current id, from the reviewer, and once', async () => {
  const first = 'req_plan-a-1-1';
  const second = 'req_plan-a-1-2';
  const team = await stage({
    members: [
      { ...planner, task_id: 'a' },
      { name: 'bob', script: [review(second, true)] },
    ],
    tasks: { a: { script: [submit('One.'), submit('Two.'), [write('a', 'x'), complete()]] } },
    lead: ({ mail, last }) => {
      if (planIn(mail)?.content === 'One.') return review(first, false);
      if (planIn(mail)?.content === 'Two.') return [review(first, true), send('bob', 'You try.')];
      if (last.at(-1)?.name !== 'send_message') return undefined;
      return until(() => requestsOf(team, 'bob')[1]).then(() => [
        review(second, true),
        review(second, false),
      ]);
    },
  });
  const status = await team.run({ team: 2 });

  const reviews = callsOf(team, 'lead').filter(({ name }) => name === 'review_plan');
  expect(reviews.map(({ failed }) => failed)).toEqual([false, true, false, true]);
  expect(callsOf(team, 'bob')[0].failed).toBe(true);
  expect(status.outcome).toBe('done');
});

test('a plan that the Lead ignores never opens the gate, and fails after two reminders', async () => {
  const team = await stage({
    members: [planner],
    tasks: { a: { script: [[submit('Plan.'), write('a', 'x')]] } },
  });
  const status = await team.run({ team: 1 });

  expect(mailOf(team, 'lead').filter(({ type }) => type === 'plan_approval_request')).toHaveLength(
    3,
  );
  expect(statesOf(status)).toEqual({ a: 'failed' });
  expect(team.events('task_progress')).toEqual([]);
});

test('with the user as reviewer, neither the Lead nor a restart opens the gate', async () => {
  const id = 'req_plan-a-1-1';
  const team = await stage({
    members: [planner],
    tasks: { a: { script: [submit('My plan.'), [write('a', 'x'), complete()]] } },
    lead: [() => until(() => team.events('approval_requested')[1]).then(() => review(id, true))],
  });

  const paused = await team.run({ team: 1, planReviewer: 'user' });
  expect(paused.approvals.at(-1)).toMatchObject({
    id,
    kind: 'plan',
    plan: 'My plan.',
    state: 'pending',
  });
  expect((await (await team.resume()).ended).state).toBe('paused');

  await (await team.open()).act({ command: 'approve', id });
  expect((await (await team.resume()).ended).outcome).toBe('done');
  expect(callsOf(team, 'lead').at(-1)).toMatchObject({ name: 'review_plan', failed: true });
});

test('request_plan shuts the gate of a teammate who is already at work', async () => {
  const asked = () => until(() => team.events('mail_sent')[0]);
  const team = await stage({
    members: ['ann'],
    tasks: {
      a: {
        script: [
          () => asked().then(() => [write('early', 'x'), read('README.md')]),
          submit('Plan.'),
          [write('a', 'x'), complete()],
        ],
      },
    },
    lead: ({ step, mail }) => {
      if (step === 0) {
        return until(() => requestsOf(team, 'ann')[0]).then(() =>
          call('request_plan', { teammate: 'ann' }),
        );
      }
      return planIn(mail) && review(planIn(mail).request, true);
    },
  });
  const { branch } = await team.run({ team: 1 });

  expect(filesOn(team, branch)).toEqual(['README.md', 'a']);
});
