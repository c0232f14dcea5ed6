// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are the placeholders under test
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { KNOWN_AGENTS } from '../../src/agents/known.ts';
import { launchOf } from '../../src/agents/launch.ts';
import { catalogueOf } from '../../src/catalogue.ts';

const METER = { url: 'http://127.0.0.1:1', key: 'dummy-meter-key' };
const AROUND = { meter: METER, folder: '/kept', cwd: '/worktree' };

test("another program gets its providers' variables, and its placeholders filled", () => {
  const program = {
    command: 'other',
    args: ['--url=${PARTITUR_METER_URL}/v1', '${HOME}'],
    env: { TOKEN: '${PARTITUR_METER_KEY}', DATA: '${PARTITUR_AGENT_FOLDER}/data' },
    providers: ['openai'],
  };

  expect(launchOf('constructor', program, AROUND)).toEqual({
    argv: ['other', `--url=${METER.url}/v1`, '${HOME}'],
    env: {
      OPENAI_BASE_URL: `${METER.url}/v1`,
      OPENAI_API_KEY: METER.key,
      TOKEN: METER.key,
      DATA: '/kept/data',
    },
    files: {},
  });
});

test.each(Object.entries(KNOWN_AGENTS))(
  '%s starts on a priced model',
  async (name, { program }) => {
    const launch = JSON.stringify(launchOf(name, program, AROUND));
    const [model] = /(claude|gpt|gemini)-[a-z-]*\d[\w.-]*/.exec(launch);
    const [provider] = program.providers;
    const id = provider === 'anthropic' ? model : `${provider}:${model}`;

    expect((await catalogueOf(provider))[id].price).toBeTruthy();
  },
);

test('with its own sign-in, a program keeps its sessions in the folder and nothing else', () => {
  const root = mkdtempSync(join(tmpdir(), 'partitur known '));
  onTestFinished(() => rmSync(root, { recursive: true }));

  const folder = join(root, 'kept');
  const args = ['-c', 'cd && touch .codex/auth.json .codex/sessions/one'];
  const program = { ...KNOWN_AGENTS.codex.program, command: 'sh', args };
  const { argv, env } = launchOf('codex', program, { ...AROUND, meter: null, folder });
  execFileSync(argv[0], argv.slice(1), {
    env: { ...env, PATH: process.env.PATH, HOME: join(root, 'home') },
  });

  const kept = readdirSync(folder, { recursive: true });
  expect(kept).toEqual(['.codex', '.codex/sessions', '.codex/sessions/one']);
});
