import { describe, expect, test } from 'vitest';
import { exitCodeOf } from '../../src/index.ts';
import { complete, inTurn, say, write } from '../../src/testing/index.ts';
import { never, requestsOf, until } from '../support/script.ts';
import { stage } from '../support/team.ts';

const GOOD = [write('good.txt', 'good'), complete()];
const BAD = [write('bad.txt', 'This call must never run.')];
const QUICKLY = { 'retry-after-ms': '10' };

/** Alice and one task. She meets these answers first, and then does the work. */
function aliceMeets(...answers) {
  return stage({ members: ['alice'], tasks: { work: { script: inTurn(...answers, GOOD) } } });
}

function expectDoneAtFirstAttempt(team, status) {
  expect(status).toMatchObject({ outcome: 'done', tasks: [{ state: 'completed', attempts: 1 }] });
  expect(team.repo.git('ls-tree', '--name-only', status.branch)).toBe('README.md\ngood.txt');
}

const sent = (request) => JSON.stringify(request.body.messages);

/** One teammate for each answer, all at once, since each fault is followed by a wait. */
async function eachMeets(answers, config = {}) {
  const names = Object.keys(answers);
  const script = (name) => inTurn(answers[name], [write(`${name}.txt`, name), complete()]);

  const team = await stage({
    members: names.map((name) => ({ name, task_id: name })),
    tasks: Object.fromEntries(names.map((name) => [name, { script: script(name) }])),
  });
  const status = await team.run({ team: names.length, ...config });

  expect(status.outcome).toBe('done');
  expect(team.repo.git('ls-tree', '--name-only', status.branch)).not.toContain('bad.txt');
  expect(status.tasks.map(({ attempts }) => attempts)).toEqual(names.map(() => 1));

  for (const name of names) {
    const [first, second] = requestsOf(team, name);
    const wait = team.events('waiting').find(({ from }) => from === name);

    expect(sent(second), name).toBe(sent(first));
    expect(wait, name).toMatchObject({ reason: expect.any(String), until: expect.any(String) });
  }
  return { team, status };
}

describe('a fault that passes', () => {
  test('a call that a broken stream cuts is never run, stored or answered', async () => {
    const { status } = await eachMeets({
      dropped: { content: [...BAD, ...BAD], breaks: 'drop' },
      ended: { content: BAD, breaks: 'eof' },
      failed: { content: BAD, breaks: { error: 'api_error' } },
      garbled: { sse: 'event: message_start\ndata: {"type":\n\n' },
    });

    expect(status.unconfirmed_usd).toBeGreaterThan(0);
  });

  test('guarantee 21: a server error or an unusable stop reason is waited out visibly, and the same request is sent again', async () => {
    await eachMeets({
      internal: { status: 500 },
      gateway: { status: 504 },
      timeout: { status: 408 },
      schema: { content: BAD, stop: 'schema_enforcement_failed' },
      unheard: { content: BAD, stop: 'a_reason_from_the_future' },
      overloaded: { content: BAD, breaks: { error: 'overloaded_error' } },
    });
  });

  test('a stream that goes silent, or only pings, is given up and tried again', async () => {
    const { team } = await eachMeets(
      { silent: { content: BAD, breaks: 'silence' }, pinging: { content: BAD, breaks: 'pings' } },
      { idleTimeout: '1s' },
    );

    expect(team.events('waiting')[0].reason).toContain('sent nothing for 1 s');
  });

  test('a silent stream can be interrupted long before the idle limit', async () => {
    const team = await aliceMeets({ content: BAD, breaks: 'silence' });
    const run = await team.start({ team: 1 });
    await until(() => requestsOf(team, 'alice').length > 0);

    await run.act({ command: 'send', to: 'alice', text: 'Go on.', interrupt: true });

    expectDoneAtFirstAttempt(team, await run.ended);
    expect(requestsOf(team, 'alice')[1].mail).toMatchObject([{ content: 'Go on.' }]);
  });

  test.each([429, 529])('after a %i nobody calls until the wait is over', async (status) => {
    const team = await stage({
      members: [{ name: 'bob', script: ['Here.'] }, 'alice'],
      lead: [inTurn({ status, headers: { 'retry-after': '3600' } })],
    });
    const run = await team.start({ team: 2, maxWait: '2h' });
    await until(() => team.events('waiting').length > 0);

    await run.act({ command: 'send', to: 'bob', text: 'Are you there?' });

    const [wait] = team.events('waiting');
    const [lead, bob] = run.status().members;
    expect(Date.parse(wait.until) - Date.parse(wait.time)).toBe(3_600_000);
    expect(lead.waiting).toMatchObject({ until: wait.until });
    // A call takes its mail in the commit that starts it.
    expect(bob).toMatchObject({ state: 'WORK', unread: 1 });
  });
});

describe('a stop reason', () => {
  test('guarantee 21: a call cut by max_tokens never runs, and the next try has more room', async () => {
    const team = await aliceMeets({ content: BAD, stop: 'max_tokens' });

    expectDoneAtFirstAttempt(team, await team.run({ team: 1 }));

    const [first, second] = requestsOf(team, 'alice');
    expect([first, second].map(({ body }) => body.max_tokens)).toEqual([32_000, 128_000]);
    expect(second.news).toContain('none of its calls ran');
  });

  test('a paused turn is sent back, and an empty or stopped one gets a reminder', async () => {
    const team = await aliceMeets(
      { content: [say('So far, so good.')], stop: 'pause_turn' },
      { content: [] },
      { content: [say('Up to here')], stop: 'stop_sequence' },
    );

    expectDoneAtFirstAttempt(team, await team.run({ team: 1 }));

    const [, paused, empty, stopped] = requestsOf(team, 'alice');
    expect(sent(paused)).toContain('So far, so good.');
    expect(paused.news).not.toContain('You still own task');
    expect(empty.news).toContain('You still own task');
    expect(stopped.news).toContain('You still own task');
  });

  test.each([
    ['refusal', 'declined to answer', 1],
    ['max_tokens', 'cut at the output limit', 3],
    ['model_context_window_exceeded', 'too large', 4],
  ])(
    'guarantee 21: a lasting %s fails the task with its reason, and strands nothing',
    async (stop, reason, tries) => {
      const team = await stage({
        members: ['alice'],
        tasks: { work: { script: () => ({ content: BAD, stop }) }, other: { script: [GOOD] } },
      });
      const status = await team.run({ team: 1 });

      expect(exitCodeOf(status)).toBe(1);
      expect(status.tasks).toMatchObject([
        { state: 'failed', failure: expect.stringContaining(reason) },
        { state: 'completed' },
      ]);
      expect(team.repo.git('ls-tree', '--name-only', status.branch)).toBe('README.md\ngood.txt');
      expect(team.model.requests.filter((r) => r.task === 'work' && !r.wantsSummary)).toHaveLength(
        tries,
      );
    },
  );

  test('a Lead that is refused pauses the run, and another model can take over', async () => {
    const team = await stage({
      lead: ({ body }) =>
        body.model.includes('opus') ? { content: [], stop: 'refusal' } : 'Done.',
    });
    const paused = await team.run();

    expect(paused.pause).toEqual({
      reason: 'refusal',
      message: expect.stringContaining('declined'),
    });

    const resumed = await team.resume({ leadModel: 'claude-sonnet-5-6' });
    expect(await resumed.ended).toMatchObject({ outcome: 'done', summary: 'Done.' });
  });
});

describe('a fault that needs a person', () => {
  test.each([
    ['a bad key', { status: 401 }, 'account', 'ANTHROPIC_API_KEY'],
    ['a forbidden model', { status: 403 }, 'account', 'may not use'],
    ['an unknown model', { status: 404 }, 'account', 'model id'],
    ['an unpaid account', { status: 402 }, 'account', 'credit'],
    [
      'an empty account',
      { status: 400, message: 'Your credit balance is too low' },
      'account',
      'credit',
    ],
    [
      'a spend limit',
      { status: 429, errorCode: 'enforced_spend_limit_reached' },
      'account',
      'limits',
    ],
    ['a request that the API will not take', { status: 400 }, 'account', 'refused the request'],
    [
      'a wait past the limit',
      { status: 429, headers: { 'retry-after': '18000' } },
      'outage',
      'rate limit',
    ],
  ])(
    'guarantee 21: %s pauses with exit code 3, and costs the task no attempt',
    async (_, answer, reason, advice) => {
      const team = await aliceMeets(answer);
      const paused = await team.run({ team: 1 });

      expect(exitCodeOf(paused)).toBe(3);
      expect(paused.pause).toEqual({ reason, message: expect.stringContaining(advice) });
      expect(paused.tasks).toMatchObject([{ state: 'in_progress', owner: 'alice' }]);

      expectDoneAtFirstAttempt(team, await (await team.resume()).ended);
    },
  );

  test('guarantee 21: a lasting outage pauses the run, and a resume waits anew', async () => {
    const team = await aliceMeets({ status: 500 }, { status: 500 }, { status: 500 });

    expect(await team.run({ team: 1, maxWait: '1s' })).toMatchObject({
      pause: { reason: 'outage' },
    });
    expectDoneAtFirstAttempt(team, await (await team.resume()).ended);
  });

  test('silent calls count against the longest wait', async () => {
    const team = await stage({ lead: () => ({ content: BAD, breaks: 'silence' }) });

    expect((await team.run({ idleTimeout: '1s', maxWait: '2s' })).pause.reason).toBe('outage');
    expect(team.events('waiting')).toHaveLength(1);
  });

  test('a resume moves teammates off the old model and off one that paused the run, and no others', async () => {
    const pinned = { ann: undefined, bob: 'claude-fable-5-2', cy: 'claude-haiku-5-5' };
    const names = Object.keys(pinned);
    let isResumed = false;
    const script = ({ body, who }) => {
      if (isResumed) return complete(body.model);
      return who === 'bob' ? { status: 404 } : never();
    };
    const team = await stage({
      members: names.map((name) => ({ name, model: pinned[name], task_id: name })),
      tasks: Object.fromEntries(names.map((name) => [name, { read_only: true, script }])),
    });
    await team.run({ team: 3, grace: '1ms' });

    isResumed = true;
    await (await team.resume({ model: 'claude-opus-5-6' })).ended;

    expect(names.map((name) => requestsOf(team, name).at(-1).body.model)).toEqual([
      'claude-opus-5-6',
      'claude-opus-5-6',
      'claude-haiku-5-5',
    ]);
  });

  test('the longest wait bounds the whole team, and does not grow with its size', async () => {
    const names = ['a', 'b', 'c', 'd'];
    let isDown = true;
    const script = () => (isDown ? { status: 529, headers: QUICKLY } : complete());
    const team = await stage({
      members: names,
      tasks: Object.fromEntries(names.map((name) => [name, { read_only: true, script }])),
    });

    // With one call at a time, each wait follows the last.
    const paused = await team.run({ team: 4, concurrency: 1, maxWait: '1s' });

    expect(paused.pause.reason).toBe('outage');
    expect(team.events('waiting').reduce((sum, { ms }) => sum + ms, 0)).toBeLessThanOrEqual(1_000);

    isDown = false;
    expect(await (await team.resume()).ended).toMatchObject({ outcome: 'done' });
  });

  test('an endpoint that is not there pauses the command with exit code 3, at no cost', async () => {
    const team = await stage({});
    await team.model.close();

    const { code, stdout } = await team.cli('run', 'Build it.', '--max-wait', '1s').ended;

    expect(code).toBe(3);
    expect(stdout).toContain('could not be reached');
    expect(await (await team.open()).status()).toMatchObject({ cost_usd: 0, unconfirmed_usd: 0 });
  });
});
