import { expect, onTestFinished, test, vi } from 'vitest';
import { doctor, inspectTrust, previewRun, startReview, trustProject } from '../../src/index.ts';
import { bash, call, complete, write } from '../../src/testing/index.ts';
import { writeFiles } from '../support/repo.ts';
import { stage } from '../support/team.ts';
import { serveEveryWire } from './providers.ts';

/** Who may choose a model, and what a budget makes of the choice. */

const SONNET = 'claude-sonnet-5-6';
const PATIENT = { timeout: 25_000 };
const finish = [write('a.txt', 'a\n'), complete()];
const oneTask = (role = 'developer') => ({
  members: [{ name: 'alice', role }],
  tasks: { a: { script: [finish] } },
});
const roleFile = (model) =>
  `---\nname: clerk\ndescription: Counts.\nmodel: ${model}\n---\nCount.\n`;

/** Claude's part is scripted. Every other provider is at `others`, and only ever ends its turn. */
async function mixedStage(script, files = undefined, steps = []) {
  const staged = await stage(script, files);
  const others = await serveEveryWire(steps);
  Object.assign(staged.env, { ...others.env, ...staged.model.env });

  const warnings = [];
  const onWarning = (warning) => warnings.push(warning);
  const place = { cwd: staged.repo.root, env: staged.env, onWarning };
  const modelsOf = (who) => [
    ...new Set(
      staged.events('model_call').flatMap(({ from, model }) => (from === who ? model : [])),
    ),
  ];
  const settings = async (config = {}, more = {}) =>
    (await previewRun({ ...place, config, ...more })).settings;

  return {
    ...staged,
    others,
    place,
    onWarning,
    modelsOf,
    settings,
    said: () => warnings.join('\n'),
  };
}

test.each(['openai:gpt-5.4', 'ollama:any', 'house-model'])(
  'guarantee 29: partitur.json names %s only with trust',
  async (model) => {
    const file = JSON.stringify({ model, leadModel: 'fable' });
    const { settings, place, said } = await mixedStage(oneTask(), { 'partitur.json': file });

    expect(await settings()).toMatchObject({ model: SONNET, leadModel: 'claude-fable-5-2' });
    expect(said()).toContain(`partitur.json model: "${model}"`);

    await trustProject(place);
    expect(await settings()).toMatchObject({ model });
  },
);

test('a priced model at a provider that the user named needs no trust', async () => {
  const file = JSON.stringify({ model: 'openai:gpt-5.4-mini' });
  const { settings, said } = await mixedStage(oneTask(), { 'partitur.json': file });

  expect(await settings({ leadModel: 'openai:gpt-5.4' })).toMatchObject(JSON.parse(file));
  expect(said()).toBe('');
});

test.each([
  ['openai:gpt-5.4', false, SONNET, /not trusted.*the role "clerk" model: "openai:gpt-5.4"/s],
  ['openai:gpt-5.4', true, 'openai:gpt-5.4', /^$/],
  ['openai:house-model', true, SONNET, /"clerk" uses claude-sonnet-5-6.*no known price/],
  ['claude-sonnet-4-20250514', true, SONNET, /retired/],
  ['haiku', false, 'claude-haiku-5-5', /^$/],
])('guarantee 29: a role with %s, trusted: %s, gets %s', async (model, trust, used, warning) => {
  const files = { '.claude/agents/clerk.md': roleFile(model) };
  const { run, modelsOf, others, onWarning, said } = await mixedStage(oneTask('clerk'), files);
  await run({ team: 1, check: 'true' }, { trust, onWarning });

  expect(modelsOf('alice')).toEqual([used]);
  expect(others.requests.length > 0).toBe(used.includes(':'));
  expect(said()).toMatch(warning);
});

test("a role of the user's own needs no trust, and none sends a local run's code to Anthropic", async () => {
  const files = { '.claude/agents/other.md': roleFile('opus').replace('clerk', 'other') };
  const { settings, place, env, said } = await mixedStage(oneTask(), files);
  writeFiles(env.HOME, { '.claude/agents/clerk.md': roleFile('google:gemini-3.5-flash') });

  const { otherModels } = await settings({ model: 'ollama:a', leadModel: 'ollama:a' });
  expect(otherModels).toEqual(['google:gemini-3.5-flash']);
  expect(said()).toMatch(/^The role "other" uses ollama:a: .*you named no Claude model\.$/);
  expect((await inspectTrust(place)).parts).toEqual([]);
});

test.each(['ollama:gpt-oss:120b-cloud', 'ollama:glm-5:cloud'])(
  "a local run's code goes to %s only with trust",
  async (model) => {
    const files = { 'partitur.json': JSON.stringify({ model }) };
    const { settings } = await mixedStage(oneTask(), files);

    expect((await settings({ leadModel: 'ollama:a' })).model).not.toBe(model);
    expect((await settings({ leadModel: 'ollama:a' }, { trust: true })).model).toBe(model);
  },
);

test('a finished run refuses a resume with another model', async () => {
  const { run, resume } = await mixedStage(oneTask());
  await run({ team: 1 });

  await expect(resume({ leadModel: 'haiku' })).rejects.toThrow(/--lead-model.*partitur continue/);
  expect(await (await resume({ model: SONNET })).ended).toMatchObject({ outcome: 'done' });
});

test("a review's role chooses no provider without trust", async () => {
  const files = { '.claude/agents/clerk.md': roleFile('openai:gpt-5.4') };
  const { repo, place, others, model } = await mixedStage(() => 'Nothing.', files);
  repo.commit({ 'a.txt': 'a\n' });

  await (await startReview({ ...place, range: 'HEAD~1..HEAD', reviewers: ['clerk'] })).ended;
  expect([others.requests.length, model.requests.length > 0]).toEqual([0, true]);
});

test('guarantee 29: the Lead chooses no provider, and no model without a price', async () => {
  const propose = (model) => [
    call('propose_team', {
      members: [{ name: 'alice', role: 'dev', model }],
      rationale: 'Why not.',
    }),
  ];
  const answers = [];
  const { run, events } = await mixedStage(({ step, last }) => {
    answers.push(...last.map(({ text }) => text));
    return step < 3 ? propose(['ollama:any', 'house-model', 'Haiku'][step]) : 'Done.';
  });
  await run({ team: 1 });

  expect(answers[0]).toContain('a provider that the user did not name');
  expect(answers[1]).toContain('has no known price');
  expect(events('approval_requested').map(({ members }) => members[0].model)).toEqual([
    'claude-haiku-5-5',
  ]);
});

test('guarantee 29: a model with no price runs under the token cap, and never under a budget', async () => {
  const { start, run, resume, model, onWarning, said } = await mixedStage(oneTask());
  const house = { team: 1, model: 'house-model' };

  for (const cap of ['budget', 'teamBudget', 'taskBudget']) {
    await expect(start({ ...house, [cap]: 5 })).rejects.toThrow(/needs the price of house-model/);
  }
  expect(model.requests).toEqual([]);

  expect((await run({ ...house, maxTokens: 9 }, { onWarning })).pause.reason).toBe('tokens');
  expect(said()).toMatch(/house-model has no known price.*pauses at 9 tokens/);
  await expect(resume({ budget: 5 })).rejects.toThrow(/needs the price/);

  const { ended } = await resume({ budget: 5, maxTokens: 1e6, model: 'haiku' });
  expect(await ended).toMatchObject({ outcome: 'done', cost_usd: expect.any(Number) });
});

test('guarantee 29: a teammate that the user adds later cannot escape the budget', async () => {
  const { start, model } = await mixedStage(oneTask());
  const run = await start({ budget: 5 }, { lead: 'program', goal: undefined });
  await run.teammates.spawn({ name: 'alice', role: 'dev', prompt: 'Go.', model: 'house-model' });

  expect((await run.ended).pause.message).toContain('cannot count a call of house-model');
  expect(model.requests).toEqual([]);
});

test('guarantee 29: a server that reports no usage is still held to the budget', async () => {
  const { run, others } = await mixedStage(
    oneTask(),
    undefined,
    Array(50).fill({ args: '{}', cut: 'late' }),
  );
  const prices = { 'openai-chat:house': { input: 100, output: 0 } };
  const status = await run({ leadModel: 'openai-chat:house', prices, budget: 4 });

  expect(status).toMatchObject({ pause: { reason: 'budget' }, cost_usd: 0 });
  expect(status.unconfirmed_usd).toBeGreaterThan(others.requests.length * 0.3);
});

test("a retired id is refused at Anthropic's endpoint, and explained at another", async () => {
  const { settings, env, said } = await mixedStage(oneTask());
  const config = { model: 'claude-sonnet-4-20250514' };
  const advice = `Anthropic has retired ${config.model}. Use ${SONNET}.`;

  await settings(config);
  expect(said()).toContain(advice);
  await expect(settings(config, { env: { ...env, ANTHROPIC_BASE_URL: '' } })).rejects.toThrow(
    advice,
  );
});

test('a run needs the keys of its own providers, and doctor tries those', async () => {
  const { settings, place, env, others, model } = await mixedStage(oneTask());
  Object.assign(env, { ANTHROPIC_API_KEY: '', GEMINI_API_KEY: '', GOOGLE_GEMINI_BASE_URL: '' });
  const config = { model: 'openai:gpt-5.4' };

  expect(await settings(config)).toMatchObject({ leadModel: config.model });
  await expect(settings({ ...config, leadModel: 'opus' })).rejects.toThrow('ANTHROPIC_API_KEY');
  await expect(settings({ model: 'google:gemini-3.5-flash' })).rejects.toThrow('GEMINI_API_KEY');
  await expect(settings({ model: 'openai:' })).rejects.toThrow('names a provider and no model');

  const found = await doctor({ ...place, config, probe: true });
  expect(found.filter(({ verdict }) => verdict === 'failure')).toEqual([]);
  expect(found.at(-1).detail).toBe('openai:gpt-5.4 answers');
  expect([others.requests.length, model.requests.length]).toEqual([1, 0]);
});

test("a provider's key is masked, and no command of a run on that provider gets it", async () => {
  const key = 'dummy-key-openrouter';
  vi.stubEnv('OPENROUTER_API_KEY', key);
  onTestFinished(() => vi.unstubAllEnvs());

  const script = [[bash('cat leaked.txt')], finish];
  const { run, settings, model } = await mixedStage(
    { members: ['alice'], tasks: { a: { script } } },
    { 'leaked.txt': `before ${key} after\n` },
  );
  await run({ team: 1, allow: ['Bash(cat *)'] });

  const sent = JSON.stringify(model.requests);
  expect(sent).toMatch(/before .{1,60} after/);
  expect(sent).not.toContain(key);
  await expect(settings({ model: 'openrouter:x', env: ['OPENROUTER_API_KEY'] })).rejects.toThrow(
    'goes only to its provider',
  );
});

test("guarantee 18: one provider's throttle holds no call to another", async () => {
  const { start, others, events } = await mixedStage(() => finish, undefined, [
    { status: 429, wait: 500 },
  ]);
  const run = await start({}, { lead: 'program', goal: undefined });

  await run.teammates.spawn({ name: 'bob', role: 'far', prompt: 'Go.', model: 'openai:gpt-5.4' });
  await expect.poll(() => events('waiting'), PATIENT).toHaveLength(1);
  await run.teammates.spawn({ name: 'cat', role: 'far', prompt: 'Go.', model: 'openai:gpt-5.5' });
  await run.teammates.spawn({ name: 'alice', role: 'near', prompt: 'Go.' });
  await expect.poll(() => events('task_result'), PATIENT).toHaveLength(1);

  expect(others.requests).toHaveLength(1);
});
