import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { doctor } from '../../src/index.ts';
import { complete, read, write } from '../../src/testing/index.ts';
import { tempDir, writeFiles } from '../support/repo.ts';
import { requestsOf } from '../support/script.ts';
import { stage } from '../support/team.ts';
import { load } from './support.ts';

const headed = (fields, body = '') => `---\n${fields}\n---\n${body}`;
const marksIn = (value) => JSON.stringify(value).match(/MARK-\w+/g) ?? [];

test('a skill is listed once, by path and description, unless only people may call it', async () => {
  const { instructions, warnings } = await load({
    '.agents/skills/ship/SKILL.md': headed('name: ship\ndescription: Use when: shipping', 'Steps'),
    '.claude/skills/ship/SKILL.md': headed('description: A copy'),
    '.claude/skills/wipe/SKILL.md': headed('description: d\ndisable-model-invocation: true'),
    '.claude/skills/odd/SKILL.md': 'No front matter',
    '.claude/skills/README.md': '',
  });

  expect(instructions).toMatch(/^[^\n]+\n- .agents\/skills\/ship\/SKILL.md: Use when: shipping$/);
  expect(warnings).toEqual([expect.stringContaining('odd/SKILL.md: description: is missing')]);
});

test("the user's own instructions and roles apply, but a repository imports nothing of theirs", async () => {
  const team = await stage(
    {},
    {
      'CLAUDE.md': 'MARK-project @~/private.md @./~/private.md',
      '.gitignore': 'CLAUDE.local.md',
      '.claude/rules/all.md': 'MARK-rule',
      '.claude/agents/a.md': headed('name: a\ndescription: MARK-role'),
    },
  );
  const collection = tempDir();
  team.repo.write({ 'CLAUDE.local.md': 'MARK-local' });
  writeFiles(collection, { 'b.md': headed('name: b\ndescription: MARK-linked') });
  writeFiles(team.env.HOME, {
    '.claude/CLAUDE.md': 'MARK-user @more.md',
    '.claude/more.md': 'MARK-more',
    '.claude/agents/a.md': headed('name: a\ndescription: MARK-replaced'),
    'private.md': 'MARK-private',
  });
  symlinkSync(collection, join(team.env.HOME, '.claude/agents/collection'));

  await team.run();

  expect(marksIn(requestsOf(team, 'lead')[0].body.system)).toEqual(
    ['role', 'linked', 'user', 'more', 'project', 'local', 'rule'].map((name) => `MARK-${name}`),
  );
});

test("the user's own skills and rules reach an agent, and nothing else of their home does", async () => {
  const paths = ['a/SKILL.md', 'a/more.md', '../private.md', 'a/../../private.md', 'a/out.md'];
  const script = [
    [...paths.map((path) => read(`~/.claude/skills/${path}`)), read('~/.agents/skills/b/SKILL.md')],
    [write('a.ts', ''), read('a.ts')],
    complete(),
  ];
  const team = await stage({ members: ['ann'], tasks: { a: { script } } });
  writeFiles(team.env.HOME, {
    '.claude/skills/a/SKILL.md': headed('description: MARK-a', 'MARK-steps'),
    '.claude/skills/a/more.md': 'MARK-more',
    '.agents/skills/b/SKILL.md': headed('description: MARK-denied'),
    '.claude/rules/all.md': 'MARK-all',
    '.claude/rules/ts.md': headed('paths: "*.ts"', 'MARK-ts'),
    '.claude/private.md': 'MARK-private',
  });
  symlinkSync('../../private.md', join(team.env.HOME, '.claude/skills/a/out.md'));

  await team.run({ team: 1, deny: ['Read(~/.agents/**)'] });

  const [first, ...later] = requestsOf(team, 'ann').slice(0, 3);
  expect(marksIn(first.body)).toEqual(['MARK-all', 'MARK-a']);
  expect(later.map(({ last }) => marksIn(last.map(({ text }) => text)))).toEqual([
    ['MARK-a', 'MARK-steps', 'MARK-more'],
    ['MARK-ts'],
  ]);
});

test("a folder's instructions and a matching rule come once, as the base has them", async () => {
  const script = [
    read('README.md'),
    [read('web/a.css'), read('./web/b.css')],
    [write('web/AGENTS.md', 'MARK-edited'), write('web/ui/new.ts', '')],
    read('web/a.css'),
    complete(),
  ];
  const team = await stage(
    { members: ['ann'], tasks: { a: { script } } },
    {
      'README.md': '',
      'web/a.css': '',
      'web/b.css': '',
      'web/AGENTS.md': 'MARK-web',
      'web/CLAUDE.md': '@AGENTS.md',
      'web/ui/CLAUDE.md': 'MARK-ui',
      'we/AGENTS.md': 'MARK-elsewhere',
      '.claude/rules/code/ts.md': headed('paths:\n  - **/*.{ts,tsx}\n  - "*.js"', 'MARK-ts'),
    },
  );

  await team.run({ team: 1 });

  const requests = requestsOf(team, 'ann').slice(0, 5);
  expect(marksIn(requests[0].body)).toEqual([]);
  expect(requests.slice(1).map(({ last }) => marksIn(last.map(({ text }) => text)))).toEqual([
    [],
    ['MARK-web'],
    ['MARK-ui', 'MARK-ts'],
    [],
  ]);
});

test('skills, rules and local instructions that git ignores reach an agent too', async () => {
  const skill = ['SKILL.md', 'closed.md', 'out.md'].map((name) => read(`.claude/skills/a/${name}`));
  const script = [skill, [read('app/(shop)/a.ts'), write('a', '')], complete()];
  const team = await stage(
    { members: ['ann'], tasks: { a: { script } } },
    {
      '.gitignore': '.claude\nCLAUDE.local.md\nnotes\n',
      '.claude/skills/a/SKILL.md': headed('description: MARK-a', 'MARK-steps'),
      '.claude/skills/a/closed.md': 'MARK-closed',
      '.claude/rules/shop.md': headed('paths: app/(shop)/', 'MARK-shop'),
      'app/CLAUDE.local.md': 'MARK-local',
      'app/(shop)/a.ts': '',
      notes: 'MARK-notes',
    },
  );
  symlinkSync('../../../notes', join(team.repo.root, '.claude/skills/a/out.md'));

  await team.run({ team: 1, deny: ['Read(closed.md)'] });

  const later = requestsOf(team, 'ann').slice(1, 3);
  expect(later.map(({ last }) => marksIn(last.map(({ text }) => text)))).toEqual([
    ['MARK-a', 'MARK-steps'],
    ['MARK-shop', 'MARK-local'],
  ]);
});

test('the doctor says what becomes of each agent file', async () => {
  const { repo, env } = await stage(
    {},
    {
      'AGENTS.md': 'Follow @GEMINI.md',
      'GEMINI.md': 'Tabs.',
      'web/AGENTS.md': 'Tokens.',
      '.claude/agents/x/a.md': headed('name: a\ndescription: d'),
      '.claude/settings.json': JSON.stringify({
        model: 'opus',
        permissions: { deny: ['Write(a/**)', 'Read(!b)'], allow: ['Bash(ls:*)', 'WebSearch'] },
        hooks: {
          PreToolUse: [{ matcher: 'Bash', hooks: [{ type: 'command', command: 'guard' }] }],
          PostToolUse: [{ hooks: [{ type: 'prompt', prompt: 'Judge.' }] }],
          Stop: [],
        },
      }),
    },
  );

  const found = (await doctor({ cwd: repo.root, env })).find(({ name }) => name === 'project');

  expect(found.verdict).toBe('warning');
  expect(found.detail.split('\n').slice(1)).toEqual([
    'Read at the start: AGENTS.md, GEMINI.md, .claude/agents/',
    'Read when an agent touches their folder: web/AGENTS.md',
    '.claude/settings.json: honoured, deny: Edit(a/**)',
    '.claude/settings.json: needs trust, allow: Bash(ls:*)',
    '.claude/settings.json: no effect here: model, allow WebSearch',
    'Hook, needs trust: PreToolUse on Bash: guard',
    'Not supported: .claude/settings.json: these deny rules: Read(!b).',
    'Not supported: .claude/settings.json: hooks for Stop.',
    expect.stringMatching(/^Left out: .*PostToolUse: type: only "command"/),
  ]);
});
