import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { bash, call, complete, inTurn, say, write } from '../../src/testing/index.ts';
import { adds, filesOn, never, requestsOf, until } from '../support/script.ts';
import { stage } from '../support/team.ts';
import { connect, linkTo } from './support.ts';

const TOUCHES = {
  members: ['alice'],
  tasks: { a: { script: [bash('touch a.txt'), complete()] } },
};

const ownerOf = async (team) => (await team.open()).owner();

test('an editor hosts a whole run: a proposal, a permission, the board as its plan, and more after the end', async () => {
  const team = await stage({
    members: ['alice'],
    tasks: { a: { script: [bash("echo '```\r' > b.txt"), [write('a.txt', 'a'), complete()]] } },
    lead: ({ news }) => (news.includes('One more') ? 'Noted.' : 'All is *well*.'),
  });
  const editor = await connect(team);
  const id = await editor.begin();
  const link = linkTo(join(team.repo.root, 'README.md'));

  expect(await editor.prompt(id, 'Build it as in', link)).toBe('end_turn');

  expect(team.model.requests[0].heard).toContain('A sample.');
  expect(editor.asked.map(({ toolCall }) => toolCall.content[0].content.text)).toEqual([
    expect.stringContaining('a team: alice'),
    expect.stringMatching(/^````\n.*echo '```[^\r']+' > b.txt/s),
  ]);
  // A client that finds no kind guesses one from the title, and may grant a "read" unasked.
  expect(editor.asked[1].toolCall).toMatchObject({
    kind: 'other',
    title: expect.stringContaining('> b.txt'),
  });
  expect(editor.of('plan').at(-1).entries).toMatchObject([
    { content: 'Task a', status: 'completed' },
  ]);
  expect(editor.said().match(/All is \*well\*\./g)).toHaveLength(2);
  expect(editor.said('user_message')).toBe('');

  await editor.prompt(id, '/done');
  expect(editor.said()).toContain(`partitur land`);
  expect(filesOn(team, `partitur/${id}`)).toEqual(['README.md', 'a.txt', 'b.txt']);

  await editor.prompt(id, '/diff');
  expect(editor.said()).toContain('+++ b/a.txt');
  await expect(editor.prompt(id, '/budget 5')).rejects.toThrow('has finished');

  team.repo.write({ 'more.txt': 'Unsaved words.' });
  await editor.prompt(id, 'One more thing.', linkTo(join(team.repo.root, 'more.txt')));
  expect(requestsOf(team, 'lead').at(-1).heard).toContain('Unsaved words.');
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
  first.prompt(id, 'Build it.', linkTo(join(team.repo.root, 'README.md'))).catch(() => {});
  await until(() => requestsOf(team, 'alice').length > 0 && first.said('agent_thought'));
  first.child.kill('SIGKILL');
  await first.ended;

  const second = await connect(team);
  await second.load(id);
  expect([second.said('user_message'), second.said()]).toEqual([
    'Build it. @"README.md"',
    expect.stringContaining('I have a plan.'),
  ]);

  await until(() => second.of('plan').at(-1)?.entries[0].status === 'completed');
  second.child.stdin.end();
  expect((await second.ended).code).toBe(0);
  expect((await (await team.open()).status()).state).toBe('paused');
});

test('a cancel stops the whole team, and the next prompt asks the open question again', async () => {
  const team = await stage(TOUCHES);
  let answer = 'withdrawn';
  const editor = await connect(
    team,
    async ({ sessionId }) => {
      if (answer === 'withdrawn') await editor.cancel(sessionId);
      return answer;
    },
    '--team',
    '1',
  );
  const id = await editor.begin();

  expect(await editor.prompt(id, 'Build it.')).toBe('cancelled');
  expect(await ownerOf(team)).toBeUndefined();

  // Neither a look nor a mistake sets it going again.
  await editor.prompt(id, '/tasks');
  expect(editor.said()).toContain('Task a');
  await expect(editor.prompt(id, '/nothing')).rejects.toThrow('no /nothing');
  await expect(editor.prompt(id, '/budget some')).rejects.toThrow('--budget');
  await expect(editor.prompt(id, '/resume other')).rejects.toThrow('too many');
  expect(await ownerOf(team)).toBeUndefined();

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

  await editor.prompt(id, '/help');
  expect(editor.said()).toMatch(/^\/resume \[FLAGS\] +go on/m);
  await expect(editor.prompt(id, '/land')).rejects.toThrow(`partitur land ${id}`);
  await expect(editor.prompt('other', 'Hello.')).rejects.toThrow('no session other');
  await expect(editor.begin({ cwd: team.env.HOME })).rejects.toThrow('Start another');
  await expect(editor.begin({ cwd: '.' })).rejects.toThrow('absolute path');
  await expect(editor.load(await editor.begin())).rejects.toMatchObject({ code: -32002 });
});

test('a cancel also stops a team that a load set going, and its flags do not undo a /budget', async () => {
  const team = await stage({ members: ['alice'], tasks: { a: { script: [never] } } });
  const editor = await connect(team, undefined, '--team', '1', '--budget', '10');
  const id = await editor.begin();

  const prompts = [editor.prompt(id, 'Build it.'), editor.prompt(id, 'This one waits.')];
  await until(() => requestsOf(team, 'alice').length === 1);
  await editor.cancel(id);
  expect(await Promise.all(prompts)).toEqual(['cancelled', 'cancelled']);

  const lowering = editor.prompt(id, '/budget 5');
  await until(() => editor.said().includes('Set budget'));
  await editor.cancel(id);
  await lowering;

  await editor.load(id);
  expect(await ownerOf(team)).toBeDefined();
  await editor.cancel(id);
  await until(async () => !(await ownerOf(team)));
  expect((await (await team.open()).status()).budget_usd).toBe(5);
});

test('what is done in a terminal reaches the editor: a decision, and the end of the run', async () => {
  const team = await stage({
    ...TOUCHES,
    lead: ({ news }) => (news.includes('More') ? 'Noted.' : 'Fine.'),
  });
  const editor = await connect(team, never, '--team', '1');
  const id = await editor.begin();

  const building = editor.prompt(id, 'Build it.');
  await until(() => editor.asked.length === 1);
  await (await team.open()).act({ command: 'approve', id: 'req_2' });
  expect(await building).toBe('end_turn');
  expect(editor.of('tool_call_update')).toMatchObject([
    { toolCallId: editor.asked[0].toolCall.toolCallId, status: 'completed' },
  ]);

  await (await team.open()).act({ command: 'stop', patient: true });
  await until(() => editor.said().includes('partitur land'));
  await editor.prompt(id, 'More, please.');
  expect(editor.said()).toMatch(/Noted\.\s*$/);
});

test('a link names the file that the editor means, in a subfolder and through a symbolic link', async () => {
  const team = await stage({}, { 'notes.md': 'Of the root.', 'app/notes.md': 'Of the app.' });
  const cwd = join(team.repo.scratch, 'shortcut');
  symlinkSync(join(team.repo.root, 'app'), cwd);

  const editor = await connect(team);
  const id = await editor.begin({ cwd });
  await expect(
    editor.prompt(id, '', { type: 'image', data: '', mimeType: 'image/png' }),
  ).rejects.toThrow('no image');
  await editor.prompt(id, 'See', linkTo(join(cwd, 'notes.md'), '#L1:2'));
  expect(team.model.requests[0].heard).toMatch(/app\/notes.md" \(L1:2\).*Of the app/s);
});

test('a signal ends the process though a question is open, and only the protocol is on its output', async () => {
  const team = await stage({}, { 'partitur.json': '{"check": "true"}' });
  team.repo.write({ '../log.cjs': "process.on('SIGTERM', () => console.log('Stray words.'));" });
  team.env.NODE_OPTIONS = `--require ${join(team.repo.scratch, 'log.cjs')}`;

  const editor = await connect(team, never);
  editor.prompt(await editor.begin(), 'Hello.').catch(() => {});
  await until(() => editor.asked.length === 1);
  editor.child.kill('SIGTERM');

  expect(await editor.ended).toMatchObject({
    code: 0,
    stdout: expect.not.stringContaining('Stray'),
    stderr: 'Stray words.\n',
  });
});

test('a plan can be refused', async () => {
  const team = await stage({
    members: [{ name: 'alice', require_plan: true }],
    tasks: { a: { script: [call('submit_plan', { plan: 'Rewrite it all.' }), never] } },
  });
  const editor = await connect(team, () => 'reject_once', '--team', '1', '--plan-reviewer', 'user');
  editor.prompt(await editor.begin(), 'Build it.').catch(() => {});

  await until(() => requestsOf(team, 'alice').length === 2);
  expect(requestsOf(team, 'alice')[1].last[0].text).toMatch(/"rejected"/);
});

test('a large plan is sent less often than a small one, and is up to date when the prompt ends', async () => {
  const tasks = Array.from({ length: 400 }, (_, n) => [`t${n}`, { read_only: true }]);
  const members = [{ name: 'alice', fresh_context: true }];
  const editor = await connect(await stage({ members, tasks: Object.fromEntries(tasks) }));
  const id = await editor.begin();

  const start = performance.now();
  await editor.prompt(id, 'Read.');
  // One every 200 ms at most, however slow the machine is, beside those for the start, the proposal and the end.
  const most = (performance.now() - start) / 200 + 4;

  expect(editor.of('plan').length).toBeLessThan(most);
  expect(editor.of('plan').at(-1).entries).toMatchObject(
    tasks.map(() => ({ status: 'completed' })),
  );
});
