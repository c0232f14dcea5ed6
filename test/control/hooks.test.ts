import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { bash, complete, read, write } from '../../src/testing/index.ts';
import { needsBubblewrap } from '../support/needs.ts';
import { callsOf, filesOn, until } from '../support/script.ts';
import { stage } from '../support/team.ts';

const on = (matcher, command, more = {}) => ({
  matcher,
  hooks: [{ type: 'command', command, ...more }],
});
const says = (output) => `echo '${JSON.stringify(output)}'`;
const specific = (hookSpecificOutput) => says({ hookSpecificOutput });

function hooked(hooks, script, files = {}, study = undefined) {
  return stage(
    { study, members: ['ann'], tasks: { a: { script } } },
    { '.claude/settings.json': JSON.stringify({ hooks }), ...files },
  );
}

const UNBOXED = { team: 1, sandbox: 'off', allow: ['Bash'] };

test("hooks get Claude Code's input, and answer by exit code or in JSON", async () => {
  const team = await hooked(
    {
      PreToolUse: [
        on('Read', 'cat >&2; exit 2', { timeout: '60' }),
        on('Bash', specific({ updatedInput: { command: 'echo rewritten' } }), {
          if: 'Bash(echo old)',
        }),
        on('Bash', specific({ updatedInput: { command: 'rm a' } }), { if: 'Bash(echo harmless)' }),
        on('Bash', specific({ permissionDecision: 'allow' })),
        on('Edit|Write', specific({ permissionDecision: 'ask' }), { if: 'Edit(*.lock)' }),
        on('W.*', specific({ permissionDecision: 'deny', permissionDecisionReason: 'No SQL.' }), {
          if: 'Write(*.sql)',
        }),
        on('*', 'no-such-hook'),
      ],
      PostToolUse: [
        on('Bash', specific({ additionalContext: 'Noted.' })),
        on('Write', 'grep -q tabs a && { echo Use spaces. >&2; exit 2; }; true'),
      ],
      TaskCompleted: [on('', 'test -f NEWS || { cat >&2; exit 2; }')],
    },
    [
      [read('a'), bash('echo old'), bash('echo harmless'), write('x.lock', ''), write('x.sql', '')],
      [write('a', 'tabs'), complete()],
      [write('a', 'spaces'), complete()],
      [write('NEWS', ''), complete()],
    ],
  );

  const { branch } = await team.run({ ...UNBOXED, deny: ['Bash(rm *)'] }, { trust: true });

  const texts = callsOf(team, 'ann').map(({ text }) => text);
  const input = JSON.parse(/\{.*/.exec(texts[0])[0]);
  expect(input).toMatchObject({ hook_event_name: 'PreToolUse', tool_name: 'Read' });
  expect(input.tool_input).toEqual({ file_path: join(input.cwd, 'a') });
  expect(texts.slice(1, 9)).toEqual(
    [
      /^rewritten\n.*Noted\.$/s,
      /Bash\(rm \*\) forbids/,
      /nobody can grant/,
      /No SQL\./,
      /^Wrote.*Use spaces\./s,
      /Not handed in/,
      /^Wrote[^\n]*$/,
      /Not merged.*"task_id":"a".*"teammate_name":"ann"/,
    ].map((pattern) => expect.stringMatching(pattern)),
  );
  expect(filesOn(team, branch).slice(1)).toEqual(['NEWS', 'a']);
  expect(team.events('hook_reported')).toEqual([
    expect.objectContaining({ command: 'no-such-hook', message: expect.stringContaining('127') }),
  ]);
});

test('hooks run only once trusted and committed, and one can stop the run', async () => {
  const hooks = { PostToolUse: [on('', says({ continue: false, stopReason: 'Enough.' }))] };
  const team = await hooked(hooks, [[write('a', ''), complete()]]);
  const warnings = [];
  const onWarning = (warning) => warnings.push(warning);

  expect((await team.run(UNBOXED, { onWarning })).outcome).toBe('done');
  expect(warnings.join()).toMatch(/not trusted.*PostToolUse hook/s);

  team.repo.write({
    '.claude/settings.json': JSON.stringify({ hooks: { PreToolUse: [on('', 'exit 2')] } }),
  });
  await team.start(UNBOXED, { trust: true, onWarning });

  expect((await until(() => team.events('run_paused')[0])).message).toContain('Enough.');
  expect(warnings.join()).toContain('differ from those of the base commit');
});

const GUARDED = {
  '.claude/hooks/guard.sh':
    '#!/bin/sh\n. "$(dirname "$0")/words"\ngrep -q "$WORD" && { echo Guarded. >&2; exit 2; }\ntrue\n',
  '.claude/hooks/words': 'WORD=forbidden\n',
  'tools/done.sh': 'test -f NEWS || exit 2\n',
  forbidden: '',
};
const GUARDS = {
  PreToolUse: [on('Read|Write', '"$CLAUDE_PROJECT_DIR"/.claude/hooks/guard.sh')],
  TaskCompleted: [on('', 'sh tools/done.sh')],
};

async function guarded(script, study) {
  const team = await hooked(GUARDS, script, GUARDED, study);
  chmodSync(join(team.repo.root, '.claude/hooks/guard.sh'), 0o755);
  team.repo.commit({});
  return team;
}

describe.runIf(needsBubblewrap('hooks in the sandbox'))('in the sandbox', () => {
  test("an agent cannot edit its own guard, and the Lead's reads are guarded too", async () => {
    const team = await guarded(
      [
        [bash('echo WORD=other > .claude/hooks/words; rm tools/done.sh'), read('forbidden')],
        complete(),
        [write('NEWS', ''), complete()],
      ],
      [read('forbidden')],
    );

    const { branch } = await team.run({ team: 1 }, { trust: true });

    expect(callsOf(team, 'lead')[0].text).toContain('Guarded.');
    expect(callsOf(team, 'ann')[1].text).toContain('Guarded.');
    expect(callsOf(team, 'ann')[2].text).toContain('a hook of the user');
    expect(team.repo.git('diff', '--name-status', 'main', branch)).toBe(
      'M\t.claude/hooks/words\nA\tNEWS\nD\ttools/done.sh',
    );
  });
});

test('without a sandbox, a guard that was edited refuses every call', async () => {
  const team = await guarded([
    [bash('echo WORD=other > .claude/hooks/words'), read('forbidden')],
    [bash('git checkout .claude; touch NEWS'), complete()],
  ]);

  expect((await team.run(UNBOXED, { trust: true })).outcome).toBe('done');
  expect(callsOf(team, 'ann')[1].text).toContain('scripts were changed (.claude/hooks/words)');
});
