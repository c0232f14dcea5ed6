import { describe, expect, test } from 'vitest';
import * as z from 'zod';
import { defineTool } from '../../src/index.ts';
import { call, complete, inTurn, send, write } from '../../src/testing/index.ts';
import { requestsOf } from '../support/script.ts';
import { stage } from '../support/team.ts';

const NO_SUMMARY = () => ({ content: [], stop: 'refusal' });

const tools = [
  defineTool({
    name: 'fetch',
    description: 'Returns a long text.',
    schema: z.object({ text: z.string(), times: z.int() }),
    effect: 'query',
    run: ({ text, times }) => text.repeat(times),
  }),
];

/** The scripted model counts four characters as a token. */
const fetchTokens = (tokens) => call('fetch', { text: 'word', times: tokens });
const startsOver = ({ heard, wantsSummary }) => heard.includes('starts over') && !wantsSummary;

describe('compaction', () => {
  test('comes before the window fills, with the pending results and no refused request', async () => {
    const team = await stage(
      { study: [...[1, 2, 3].map(() => fetchTokens(58_000)), 'Done.'] },
      undefined,
      { window: 200_000 },
    );
    // A model that is not listed is taken to have this window.
    const status = await team.run({ leadModel: 'unlisted' }, { tools });

    expect(status.summary).toBe('Done.');
    expect(team.events('compacted')).toMatchObject([{ from: 'lead', summarised: true }]);
    expect(team.events('model_call')).toHaveLength(team.model.requests.length);

    const { body, heard } = team.model.requests.find(startsOver);
    expect(body.messages).toHaveLength(1);
    expect(heard).toMatch(/not yet acted on:\n\[result\] wordword/);
  });

  test("the Lead's next request has the goal, roster, board and open requests from state", async () => {
    const tooLong = inTurn({ status: 400, message: 'prompt is too long' }, () => undefined);
    const team = await stage({
      members: [{ name: 'alice', role: 'tester', require_plan: true }],
      tasks: { probe: { script: [call('submit_plan', { plan: 'Poke it.' })] } },
      summary: () => 'I remember nothing.',
      lead: (request) => {
        if (startsOver(request)) return undefined;
        return request.heard.includes('plan_approval_request') ? tooLong(request) : undefined;
      },
    });
    const run = await team.start({ team: 1 });
    await run.until(() => team.model.requests.some(startsOver));
    await run.leave();

    const { heard, body } = team.model.requests.find(startsOver);
    expect(body.system).toEqual(team.model.requests[0].body.system);
    expect(heard).toContain('Build it.');
    expect(heard).toMatch(/Team: .*"name":"alice","role":"tester".*"task":"probe"/);
    expect(heard).toMatch(/Board: .*"id":"probe".*"state":"in_progress"/);
    expect(heard).toMatch(/Open requests: .*"id":"req_.*Poke it\./);
  });

  const WINDOW = 30_000;
  const twiceTheWindow = [fetchTokens(WINDOW), fetchTokens(WINDOW)];
  const overflowThen = (line) => (request) => (startsOver(request) ? line : twiceTheWindow);

  const AGENTS = {
    lead: { script: { lead: overflowThen('Done.') }, mustKnow: ['Build it.'] },
    alice: {
      script: {
        members: [{ name: 'alice', prompt: 'Mind the gap.' }],
        tasks: { work: { script: overflowThen([write('a.txt', 'a'), complete()]) } },
      },
      mustKnow: ['Mind the gap.', '<assignment task="work" attempt="1">'],
    },
    subagent: {
      script: {
        study: [call('subagent', { prompt: 'Where is the gap?' })],
        subagent: overflowThen('Here.'),
      },
      mustKnow: ['Where is the gap?'],
    },
  };

  describe.each([
    ['with a summary', () => 'A summary.', true],
    ['with no summary', NO_SUMMARY, false],
  ])('%s', (_, summary, summarised) => {
    test.each(Object.keys(AGENTS))('%s goes on from a history of twice the window', async (who) => {
      const { script, mustKnow } = AGENTS[who];
      const team = await stage({ ...script, summary }, undefined, { window: WINDOW });

      expect(await team.run({ team: 1 }, { tools })).toMatchObject({ outcome: 'done' });
      expect(team.events('compacted')).toMatchObject([{ summarised }]);

      const { heard } = requestsOf(team, who).find(startsOver);
      for (const text of mustKnow) expect(heard).toContain(text);
    });
  });

  test('a history of ten times the window is cut until it fits', async () => {
    const tenTimes = Array.from({ length: 5 }, () => fetchTokens(2 * WINDOW));
    const team = await stage(
      { lead: (request) => (startsOver(request) ? 'Done.' : tenTimes) },
      undefined,
      { window: WINDOW },
    );

    expect(await team.run({}, { tools })).toMatchObject({ outcome: 'done', summary: 'Done.' });
  });

  test('a compacted conversation is the one that a resume goes on with', async () => {
    const afterwards = inTurn({ status: 401 }, 'Done.');
    const lead = (request) => (startsOver(request) ? afterwards(request) : twiceTheWindow);
    const team = await stage({ lead }, undefined, { window: WINDOW });

    await team.run({}, { tools });
    await (await team.resume({}, { tools })).ended;

    const [before, after] = team.model.requests.filter(startsOver);
    expect(after.body).toEqual(before.body);
  });
});

test('a member with fresh_context starts each task with a new conversation, and others keep theirs', async () => {
  const task = (role, blocked_by) => ({ role, blocked_by, read_only: true });
  const team = await stage({
    members: [
      { name: 'fresh', role: 'one', fresh_context: true, prompt: 'Mind the gap.' },
      { name: 'lasting', role: 'two' },
    ],
    tasks: { a: task('one'), b: task('one', ['a']), c: task('two'), d: task('two', ['c']) },
  });
  await team.run({ team: 2 });

  const [, fresh] = requestsOf(team, 'fresh');
  expect(fresh.body.messages).toHaveLength(1);
  expect(fresh.heard).toMatch(/Mind the gap\..*task="b".*Prerequisite a is done/s);
  expect(requestsOf(team, 'lasting')[1].body.messages).toHaveLength(3);
});

test('the mail in one request is capped, and the rest can be read by id', async () => {
  const letters = Array.from({ length: 15 }, (_, n) => `${'word'.repeat(5_000)} End ${n}.`);
  const readOne = ({ mail }) => call('read_mail', { id: mail[7].id });
  const team = await stage({ lead: [inTurn({ status: 401 }, readOne)] });

  await team.run();
  const stopped = await team.open();
  for (const text of letters) await stopped.act({ command: 'send', to: 'lead', text });
  await (await team.resume()).ended;

  const [, capped, next] = team.model.requests;
  expect(capped.mail).toHaveLength(15);
  expect(capped.news.length).toBeLessThan(65_000);
  expect(capped.news).not.toContain('End 7.');
  expect(next.last[0].text).toContain(letters[7]);
});

test('text that is cut anywhere in an emoji reaches the model well formed', async () => {
  const emoji = (lead) => call('fetch', { text: `${lead}😀`, times: 130_000 });
  const letter = (lead) => send('lead', lead + '😀'.repeat(16_000));
  const team = await stage({
    members: ['alice'],
    tasks: {
      work: {
        read_only: true,
        script: [[emoji(''), emoji('x'), letter(''), letter('x'), letter('xx'), letter('xxx')]],
      },
    },
  });
  await team.run({ team: 1 }, { tools });

  const texts = team.model.requests.flatMap(({ heard, last }) => [
    heard,
    ...last.map((c) => c.text),
  ]);
  expect(texts.filter((text) => text.includes('😀')).length).toBeGreaterThan(2);
  expect(texts.every((text) => text.isWellFormed())).toBe(true);
});
