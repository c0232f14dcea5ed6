import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { stage } from '../support/team.ts';

const STAND_IN = join(import.meta.dirname, 'stand-in.mjs');

export const MODEL = 'claude-sonnet-5-6';
export const done = (result = 'Done.') => ({ team: 'complete_task', input: { result } });
export const on = (when, ...steps) => ({ when, steps });
export const thinks = (text = 'Hello.') => ({ model: MODEL, text });

export function entryFor(rules, script = {}) {
  return {
    command: process.execPath,
    args: [STAND_IN],
    // biome-ignore lint/suspicious/noTemplateCurlyInString: the runtime replaces it.
    env: { SCRIPT: JSON.stringify({ rules, ...script }), FOLDER: '${PARTITUR_AGENT_FOLDER}' },
    provider: 'anthropic',
  };
}

/** A team whose member ann is the stand-in, with these rules. `log` is what it has seen and done. */
export async function stageProgram(rules, { member, script, files, ...team } = {}) {
  const staged = await stage(
    { members: [{ name: 'ann', model: 'agent:pal', ...member }], tasks: { a: {} }, ...team },
    files,
  );
  const config = { team: 2, agents: { pal: entryFor(rules, script) } };

  const log = (field) => {
    const home = staged.env.PARTITUR_HOME;
    const file = readdirSync(home, { recursive: true }).find((name) => name.endsWith('log.jsonl'));
    const lines = file ? readFileSync(join(home, file), 'utf8').split('\n').slice(0, -1) : [];
    return lines.map((line) => JSON.parse(line)).filter((entry) => field in entry);
  };

  return {
    ...staged,
    config,
    log,
    prompts: () => log('prompt').map(({ prompt }) => prompt),
    start: (more, options) => staged.start({ ...config, ...more }, options),
    run: (more, options) => staged.run({ ...config, ...more }, options),
  };
}

export function isRunning(words) {
  return readdirSync('/proc').some((pid) => {
    try {
      return readFileSync(`/proc/${pid}/cmdline`, 'utf8') === `${words.replaceAll(' ', '\0')}\0`;
    } catch {
      return false;
    }
  });
}
