import { mkdirSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { complete, read } from '../../src/testing/index.ts';
import { tempDir, writeFiles } from '../support/repo.ts';
import { stage } from '../support/team.ts';

test('no link brings the text of a denied file into the instructions or a role', async () => {
  const script = [...['lib', 'app', 'open'].map((folder) => read(`${folder}/x.txt`)), complete()];
  const { repo, env, model, run } = await stage(
    { members: ['ann'], tasks: { a: { script } } },
    {
      'CLAUDE.md': '@notes.md @docs/folder.md',
      'private/root.md': 'closed-root',
      'private/import.md': 'closed-import',
      'private/folder.md': 'closed-folder',
      'private/nested.md': 'closed-nested',
      'private/own.md': 'closed-own',
      'private/skill/SKILL.md': '---\nname: s\ndescription: closed-skill\n---\n',
      'private/role.md': '---\nname: r\ndescription: closed-role\n---\n',
      'app/AGENTS.md': '@../docs/nested.md',
      'open.md': 'open-words',
      ...{ 'lib/x.txt': '', 'app/x.txt': '', 'open/x.txt': '' },
    },
  );
  const elsewhere = tempDir();
  writeFiles(elsewhere, { 'far.md': 'closed-far' });
  writeFiles(env.HOME, { 'diary/day.md': 'closed-home' });

  const links = {
    [`${repo.root}/AGENTS.md`]: 'private/root.md',
    [`${repo.root}/notes.md`]: 'private/import.md',
    [`${repo.root}/docs`]: 'private',
    [`${repo.root}/lib/AGENTS.md`]: '../docs/nested.md',
    [`${repo.root}/open/AGENTS.md`]: '../open.md',
    [`${repo.root}/.claude/skills/s`]: '../../private/skill',
    [`${repo.root}/.claude/agents/r.md`]: '../../private/role.md',
    [`${env.HOME}/.claude/CLAUDE.md`]: '../diary/day.md',
    [`${env.HOME}/.claude/rules/far.md`]: join(elsewhere, 'far.md'),
    [`${env.HOME}/.claude/rules/own.md`]: join(repo.root, 'private/own.md'),
  };
  for (const [path, target] of Object.entries(links)) {
    mkdirSync(dirname(path), { recursive: true });
    symlinkSync(target, path);
  }
  repo.commit({});

  const warnings = [];
  const deny = ['Read(./private/**)', 'Read(~/diary/**)', `Read(/${elsewhere}/**)`];
  await run({ team: 1, sandbox: 'off', deny }, { onWarning: (text) => warnings.push(text) });

  const sent = JSON.stringify(model.requests);
  expect([...new Set(sent.match(/closed-\w+|open-words/g))]).toEqual(['open-words']);
  expect(warnings.join('\n')).toContain('covers private/root.md, where AGENTS.md leads');
});
