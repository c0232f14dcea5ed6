import { expect, test } from 'vitest';
import { call, complete, write } from '../../src/testing/index.ts';
import { addRemote, QUIET } from '../delivery/host.ts';
import { adds, requestsOf } from '../support/script.ts';
import { stage } from '../support/team.ts';
import { hasTmux, terminal } from './tmux.ts';

const IDLE = (done) =>
  new RegExp(`○ lead +idle[\\s\\S]*○ ada +idle[\\s\\S]*█+ ${done}/${done} done`);

test.runIf(hasTmux)(
  'a goal, a diff, a change request, a conflicting commit, and a landing',
  async () => {
    const louder = { id: 'louder', subject: 'Greet louder', description: 'Shout.' };
    const greetings = { greet: 'Hi\n', louder: 'HI\n' };
    const scene = await stage({
      tasks: { greet: {} },
      members: [
        {
          name: 'ada',
          script: ({ task }) =>
            task && [write('hi.txt', greetings[task] ?? 'HI, WORLD\n'), complete()],
        },
      ],
      lead: ({ mail }) =>
        mail.some(({ content }) => content.includes('Louder, as'))
          ? call('create_tasks', { tasks: [louder] })
          : '## Done\n\n- a **greeting**',
    });
    const { repo } = scene;
    repo.git('config', 'user.name', 'User');
    repo.git('config', 'user.email', 'user@example.com');
    repo.write({ 'notes/my style.txt': 'Capitals only.\n' });
    const flags = ['--team', '1', '--check', 'test -f README.md'];
    const { shows, printed, enter, type, press, tmux, exitCode } = await terminal(scene, [
      ...flags,
      'Add a greeting',
    ]);

    await shows(IDLE(1));
    await printed('  Done\n\n  • a greeting');
    await expect.poll(() => tmux('display', '-p', '#{window_bell_flag}')).toBe('1\n');
    await enter('/diff');
    await printed('+Hi');

    await type('Louder, as in @sty');
    await shows('@"notes/my style.txt"');
    await press('Tab', 'Enter');
    await printed('Attached notes/my style.txt');
    await shows(IDLE(2));
    expect(requestsOf(scene, 'lead').some(({ news }) => news.includes('Capitals only.'))).toBe(
      true,
    );

    const mine = repo.commit({ 'hi.txt': 'Hello, world\n' }, 'Greet the world');
    await enter('/land');
    await shows(/conflicts with your newer commits in hi\.txt\.[\s\S]*`\/sync`[\s\S]*\n› Write/);
    expect(repo.git('rev-parse', 'HEAD')).toBe(mine);

    await enter('/sync');
    await shows(IDLE(3));
    await enter('/land --squash --message "feat: greet loudly"');
    await shows(/Landed partitur\/\S+ on main[\s\S]*\n› Write/);
    expect(repo.git('log', '--format=%s')).toBe(
      'feat: greet loudly\nGreet the world\nStart the project',
    );
    expect([repo.read('hi.txt'), repo.git('status', '--short')]).toEqual(['HI, WORLD\n', '']);

    await enter('/done');
    expect(await exitCode()).toBe(0);
  },
  120_000,
);

test.runIf(hasTmux)(
  'plain partitur offers the latest run, with its Lead and the history',
  async () => {
    const scene = await stage({
      members: ['ada'],
      tasks: { a: adds('a.txt'), b: adds('b.txt', { blocked_by: ['a'] }) },
    });
    const remote = addRemote(scene, 'https://github.localhost/me/app');
    const first = await terminal(scene, ['--team', '1', 'Add two files']);
    await first.shows(IDLE(2));
    await first.enter('/done');
    await first.exitCode();

    const { shows, printed, press, enter } = await terminal(scene, [], QUIET);
    await shows(/Continue the latest run\?\n│ Add two files\n│ \S+: done/);
    await press('Up', 'Up');
    await shows('\n› Add two files\n');
    await press('C-c', 'Down', 'Down', 'Enter');
    await printed('Continuing');

    await enter('/model lead claude-sonnet-5-6');
    await shows(/Lead +claude-sonnet-5-6/);
    await enter('/undo');
    await shows('Undo b?');
    await press('Down', 'Down', 'Enter');
    await printed('undid b');

    await enter('/pr');
    await printed('https://github.localhost/me/app/compare/main');
    const { branch } = await (await scene.open()).status();
    expect(remote('ls-tree', '--name-only', branch)).toBe('README.md\na.txt');
  },
  120_000,
);
