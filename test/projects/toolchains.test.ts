import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { complete, write } from '../../src/testing/index.ts';
import { exits } from '../jobs/support.ts';
import { solo } from '../start/support.ts';
import { needsBubblewrap } from '../support/needs.ts';
import { PROJECTS } from './projects.ts';
import { needsPrograms, project } from './support.ts';

describe.runIf(needsBubblewrap('real projects'))(
  'with --team 1 alone, a broken hand-in is sent back and a sound one lands',
  () => {
    for (const [name, { files, source, needs, shell: asItsDeveloper, active }] of Object.entries(
      PROJECTS,
    )) {
      test.runIf(needsPrograms(...needs))(name, async () => {
        const script = [
          [write(source, 'this is not a program(\n'), complete()],
          [write(source, files[source]), write('NOTES.txt', 'A note.\n'), complete()],
        ];
        const { repo, env, shell, cli } = await project(solo(script), files);
        shell(asItsDeveloper);
        repo.commit({}, 'Lock the dependencies');
        if (active) env.PATH = `${join(repo.root, active, 'bin')}:${env.PATH}`;

        const run = cli('run', 'Add a note.', '--team', '1', '--json');
        await exits(0, run);
        await exits(0, cli('land'));

        // The base, the broken work twice, the sound work and, after a set-up, the final verdict.
        const verdicts = run.events('check_finished').map(({ passed }) => passed);
        expect(verdicts.join()).toMatch(/^true,false,false,true(,true)?$/);
        expect(run.events('task_rejected')).toHaveLength(1);
        expect(repo.git('diff', '--name-only', 'HEAD^')).toBe('NOTES.txt');
      });
    }
  },
);
