import { join } from 'node:path';
import { Readable, Writable } from 'node:stream';
import { pathToFileURL } from 'node:url';
import * as acp from '@agentclientprotocol/sdk';
import { expect, test } from 'vitest';
import { bash, complete, inTurn, say, write } from '../../src/testing/index.ts';
import { adds, filesOn, never, requestsOf, until } from '../support/script.ts';
import { stage } from '../support/team.ts';

/** An editor that picks the option which `choose` names, or withdraws the question. */
async function connect(team, choose = () => 'allow_once', ...flags) {
  const served = team.cli('acp', '--sandbox', 'off', ...flags);
  const { child } = served;
  const updates = [];
  const asked = [];

  const bytes = Readable.from(child.stdout).map((text) => Buffer.from(text));
  const { agent } = acp
    .client({ name: 'editor' })
    .onNotification('session/update', ({ params }) => void updates.push(params.update))
    .onRequest('session/request_permission', async ({ params }) => {
      asked.push(params);
      const kind = await choose(params);
      const option = params.options.find((one) => one.kind === kind);
      return {
        outcome: option
          ? { outcome: 'selected', optionId: option.optionId }
          : { outcome: 'cancelled' },
      };
    })
    .connect(acp.ndJsonStream(Writable.toWeb(child.stdin), Readable.toWeb(bytes)));
  await agent.request('initialize', { protocolVersion: 1, clientCapabilities: {} });

  const place = { cwd: team.repo.root, mcpServers: [] };
  const of = (kind) => updates.filter(({ sessionUpdate }) => sessionUpdate === kind);
  return {
    ...served,
    agent,
    asked,
    of,
    said: (kind = 'agent_message') =>
      of(`${kind}_chunk`)
        .map(({ content }) => content.text)
        .join(''),
    begin: async (more = {}) =>
      (await agent.request('session/new', { ...place, ...more })).sessionId,
    load: (sessionId) => agent.request('session/load', { sessionId, ...place }),
    prompt: async (sessionId, text, ...more) =>
      (
        await agent.request('session/prompt', {
          sessionId,
          prompt: [{ type: 'text', text }, ...more],
        })
      ).stopReason,
  };
}

test('an editor hosts a whole run: a proposal, a permission, the board as its plan, and more after the end', async () => {
  const team = await stage({
    members: ['alice'],
    tasks: { a: { script: [bash("echo '```\r' > b.txt"), [write('a.txt', 'a'), complete()]] } },
    lead: ({ news }) => (news.includes('One more') ? 'Noted.' : 'All is *well*.'),
  });
  const editor = await connect(team);
  const id = await editor.begin();
  const link = {
    type: 'resource_link',
    name: 'README.md',
    uri: pathToFileURL(join(team.repo.root, 'README.md')).href,
  };

  expect(await editor.prompt(id, 'Build it as in', link)).toBe('end_turn');

  expect(team.model.requests[0].heard).toContain('A sample.');
  expect(editor.asked.map(({ toolCall }) => toolCall.content[0].content.text)).toEqual([
    expect.stringContaining('a team: alice'),
    expect.stringMatching(/^````\n.*echo '```[^\r']+' > b.txt/s),
  ]);
  expect(editor.of('plan').at(-1).entries).toMatchObject([
    { content: 'Task a', status: 'completed' },
  ]);
  expect(editor.said().match(/All is \*well\*\./g)).toHaveLength(2);
  expect(editor.said('user_message')).toBe('');

  await editor.prompt(id, '/done');
  expect(editor.said()).toContain(`partitur land`);
  expect(filesOn(team, `partitur/${id}`)).toEqual(['README.md', 'a.txt', 'b.txt']);

  await editor.prompt(id, 'One more thing.');
  expect(editor.said()).toMatch(/Noted\.\s*$/);
  expect(editor.said().match(/All is \*well\*\./g)).toHaveLength(2);
});

test('loading a session after a crash tells the conversation again and resumes the run', async () => {
  const team = await stage({
    study: [{ content: [say('I have a plan.'), write('x', '')], thought: 'Let me see.' }],
    members: ['alice'],
    tasks: { a: { script: [inTurn(never, adds('a.txt').script[0])] } },
  });
  const first = await connect(team, undefined, '--team', '1');
  const id = await first.begin();
  first.prompt(id, 'Build it.').catch(() => {});
  await until(() => requestsOf(team, 'alice').length > 0 && first.said('agent_thought'));
  first.child.kill('SIGKILL');
  await first.ended;

  const second = await connect(team);
  await second.load(id);
  expect([second.said('user_message'), second.said()]).toEqual([
    'Build it.',
    expect.stringContaining('I have a plan.'),
  ]);

  await until(() => second.of('plan').at(-1)?.entries[0].status === 'completed');
  second.child.stdin.end();
  expect((await second.ended).code).toBe(0);
  expect((await (await team.open()).status()).state).toBe('paused');
});

test('a cancel stops the whole team, and the next prompt asks the open question again', async () => {
  const team = await stage({
    members: ['alice'],
    tasks: { a: { script: [bash('touch a.txt'), complete()] } },
  });
  let answer = 'withdrawn';
  const editor = await connect(
    team,
    async ({ sessionId }) => {
      if (answer === 'withdrawn') await editor.agent.notify('session/cancel', { sessionId });
      return answer;
    },
    '--team',
    '1',
  );
  const id = await editor.begin();

  expect(await editor.prompt(id, 'Build it.')).toBe('cancelled');
  expect(await (await team.open()).owner()).toBeUndefined();

  answer = 'allow_once';
  expect(await editor.prompt(id, 'Go on.')).toBe('end_turn');
  expect(filesOn(team, `partitur/${id}`)).toContain('a.txt');
});

test("the repository's own commands need trust, and errors name their cause", async () => {
  const team = await stage({}, { 'partitur.json': '{"check": "make world"}' });
  const editor = await connect(team, () => 'reject_once');
  const id = await editor.begin();
  await editor.prompt(id, 'Hello.');

  expect(editor.asked).toMatchObject([{ toolCall: { title: 'Trust this repository?' } }]);
  expect((await (await team.open()).status()).check).toBeNull();

  await expect(editor.prompt(id, '/land')).rejects.toThrow(`partitur land ${id}`);
  await expect(editor.prompt('other', 'Hello.')).rejects.toThrow('no session other');
  await expect(editor.begin({ cwd: team.env.HOME })).rejects.toThrow('Start another');
});
