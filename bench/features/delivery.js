import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { diffRun, landRun, openPullRequest } from '../../dist/index.js';
import { complete, write } from '../../dist/testing.js';
import { range } from '../support/figures.js';
import { commands, timeEach } from '../support/growth.js';
import { pageTimes } from '../support/page.js';
import { withScriptedRun } from '../support/scripted-run.js';
import { uneven } from '../support/uneven.js';

/** The team makes `count` commits, and the user as many meanwhile. The remote is a folder. */
function measure(count) {
  const { code, path, text } = uneven();
  const tasks = range(count).map((n) => [
    `t${n}`,
    { script: [[write(path(n), code(60)), complete(text(40))]] },
  ]);
  const members = range(4).map((n) => ({ name: `m${n}`, fresh_context: true }));
  const team = { members, tasks: Object.fromEntries(tasks) };

  return withScriptedRun({ team, flags: ['--check=true'] }, async ({ ms, partitur, place }) => {
    const { cwd, git } = place;
    git('config', 'user.name', 'Bench');
    git('config', 'user.email', 'bench@example.com');
    git('clone', '--quiet', '--bare', '--single-branch', '.', '../remote.git');
    git('remote', 'add', 'origin', '../remote.git');

    for (const n of range(count)) {
      writeFileSync(join(cwd, 'README.md'), code(20));
      git('commit', '--quiet', '--all', '--allow-empty', '--message', `Change ${n}`);
    }
    git('tag', 'before');

    const times = {
      '`run`': ms,
      ...(await pageTimes(place, ['Changes', 'Checks'])),
      ...(await commands(partitur, ['diff', 'ui --export ../run.html', 'pr', 'undo t1', 'sync'])),
      ...(await timeEach({
        'library: `diffRun`': () => diffRun(place),
        'library: `openPullRequest`': () => openPullRequest(place),
      })),
    };

    for (const [name, land] of Object.entries({
      '`land`': () => partitur(['land']),
      '`land --squash`': () => partitur(['land', '--squash']),
      'library: `landRun`': () => landRun(place),
    })) {
      git('reset', '--quiet', '--hard', 'before');
      Object.assign(times, await timeEach({ [name]: land }));
    }
    return { ...times, ...(await commands(partitur, ['delete --older-than=1s'])) };
  });
}

export default { unit: 'commits', usual: 20, measure };
