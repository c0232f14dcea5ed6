import { describe, expect, test } from 'vitest';
import { bash, complete, read, write } from '../../src/testing/index.ts';
import { exits } from '../jobs/support.ts';
import { needsBubblewrap } from '../support/needs.ts';
import { writeFiles } from '../support/repo.ts';
import { callsOf } from '../support/script.ts';
import { stage } from '../support/team.ts';
import { network } from './support/hosts.ts';
import { useTemporal } from './support/servers.ts';

const temporal = useTemporal();

const RUN = ['run', 'Build it.', '--team', '1', '--json'];
const DONE = [write('a.txt', 'a\n'), complete()];

const on = (matcher, command) => [{ matcher, hooks: [{ type: 'command', command }] }];

/** The header of a PNG file of one pixel. */
function png(padding = 0) {
  const header = '89504e470d0a1a0a0000000d494844520000000100000001';
  return Buffer.concat([Buffer.from(header, 'hex'), Buffer.alloc(9 + padding)]);
}

async function pool(script, files) {
  const team = await stage({ members: ['ann'], tasks: { a: { script } } }, files);
  const { host } = network(team.repo, temporal.env);
  const machine = host();
  await machine.work([]);

  const owner = host(team.model.env, { '.env': 'API_KEY=only-the-owners\n' });
  const heard = () => callsOf(team, 'ann').map(({ text }) => text);
  return { ...team, machine, owner, heard };
}

describe.runIf(needsBubblewrap("a worker's own policy"))('on a worker with no flags', () => {
  test('hooks and deny rules hold, in its sandbox, and no hook is sent a masked value', async () => {
    const hooks = {
      PreToolUse: on('Write', 'sh guard.sh'),
      TaskCompleted: on('', 'test -f NEWS || { echo No news. >&2; exit 2; }'),
    };
    const script = [
      [read('private/plan.txt'), bash('cat private/plan.txt')],
      bash('echo true > guard.sh'),
      write('key.txt', 'only-the-owners\n'),
      bash('git checkout guard.sh'),
      complete(),
      [write('NEWS', ''), complete()],
    ];
    const { machine, owner, heard } = await pool(script, {
      '.claude/settings.json': JSON.stringify({ hooks }),
      '.gitignore': '.env\n',
      '.worktreeinclude': '.env\n',
      'private/plan.txt': 'The plan.\n',
      // Reversed, since the coordinator would mask the value again on its way back.
      'guard.sh':
        'input=$(grep key.txt) || exit 0\necho "$input" | rev >&2; cat ~/diary >&2; exit 2\n',
    });
    writeFiles(machine.env.HOME, { diary: 'dear diary\n' });

    await exits(0, owner.cli(...RUN, '--trust', '--deny', 'Read(private/**)'));

    const [file, command, , guarded, , handIn] = heard();
    expect(file).toContain('Read(private/**)');
    expect(file + command).not.toContain('The plan.');
    expect([...guarded].reverse().join('')).toContain('"content":"[masked secret]');
    expect(guarded).not.toContain('dear diary');
    expect(handIn).toContain('No news.');
  });

  test("an agent sees an image, and the user's own skills in place of the worker's", async () => {
    const skill = '.claude/skills/deploy/SKILL.md';
    const script = [[read('logo.png'), read('heavy.png'), read(`~/${skill}`)], DONE];
    const files = { 'logo.png': png(), 'heavy.png': png(2_000_000) };
    const { model, machine, owner, heard } = await pool(script, files);
    writeFiles(owner.env.HOME, { [skill]: "---\ndescription: Deploys.\n---\nThe user's.\n" });
    writeFiles(machine.env.HOME, { [skill]: "The operator's.\n" });

    await exits(0, owner.cli(...RUN));

    expect(JSON.stringify(model.requests.map(({ body }) => body))).toContain(
      `"data":"${png().toString('base64')}"`,
    );
    expect(heard()[1]).toContain('too large to send');
    expect(heard()[2]).toContain("The user's.");
  });
});
