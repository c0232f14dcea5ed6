import { expect, test } from 'vitest';
import { trustProject } from '../../src/index.ts';
import { inTurn } from '../../src/testing/index.ts';
import { requestsOf } from '../support/script.ts';
import { stage } from '../support/team.ts';

const ROLE = {
  '.claude/agents/sage.md': '---\nname: sage\ndescription: Thinks.\neffort: Max\n---\nThink.',
};

test('each agent gets its own effort, and only a model that is known to is asked for its thinking', async () => {
  const members = [{ name: 'ann' }, { name: 'bob', role: 'sage' }];
  const team = await stage(
    {
      members: members.map((member) => ({ ...member, task_id: member.name })),
      tasks: { ann: { read_only: true }, bob: { read_only: true } },
    },
    ROLE,
  );
  await team.run({ team: 2, effort: 'low', leadEffort: 'high', leadModel: 'local' });

  const asked = (who) => requestsOf(team, who)[0].body;
  expect(
    ['lead', 'ann', 'bob'].map((who) => [
      asked(who).output_config.effort,
      asked(who).thinking?.display,
    ]),
  ).toEqual([
    ['high', undefined],
    ['low', 'summarized'],
    ['max', 'summarized'],
  ]);
});

test('an effort that cannot take effect is an error', async () => {
  const team = await stage({});

  await expect(team.run({ model: 'claude-haiku-4-5', effort: 'high' })).rejects.toThrow(
    'no levels of effort',
  );
});

test('a resume takes a new output limit from partitur.json, once that is trusted', async () => {
  const team = await stage({ lead: inTurn({ status: 401 }, { status: 401 }, 'Done.') });
  const warnings = [];
  await team.run({ leadModel: 'local' });

  team.repo.write({ 'partitur.json': '{"prices": {"local": {"maxOutput": 2000}}}' });
  await (await team.resume({}, { onWarning: (warning) => warnings.push(warning) })).ended;
  await trustProject({ cwd: team.repo.root, env: team.env });
  await (await team.resume()).ended;

  expect(warnings).toContainEqual(expect.stringContaining('goes on without the "prices"'));
  expect(team.model.requests.slice(0, 3).map(({ body }) => body.max_tokens)).toEqual([
    32_000, 32_000, 2_000,
  ]);
});
