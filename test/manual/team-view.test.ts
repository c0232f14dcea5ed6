import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'vitest';
import { DEMO_GOAL, DEMO_SETTINGS, demoScript } from '../../src/demo/script.ts';
import { hasTmux, terminal } from '../interactive/tmux.ts';
import { stage } from '../support/team.ts';
import { expectShown, listingsOf, ROOT } from './pages.ts';

/** The step at which the model stops answering each task, so that the screen holds still. */
const HELD_AT = { tags: 1, table: 1 };

test.runIf(hasTmux)("the README shows the terminal during the demo's job", async () => {
  const fixtures = join(ROOT, 'fixtures/demo');
  const demo = demoScript({ fixtures, paceMs: 0 });
  const team = await stage((request) =>
    request.step === HELD_AT[request.task] ? new Promise(() => {}) : demo(request),
  );
  cpSync(join(fixtures, 'project'), team.repo.root, { recursive: true });
  team.repo.commit({});

  const flags = ['--team', `${DEMO_SETTINGS.team}`, '--allow', ...DEMO_SETTINGS.allow];
  const { shows, screen } = await terminal(team, [DEMO_GOAL, ...flags], { NO_COLOR: '1' });
  await shows(/check passed.*lead +idle.*bob +idle.*1\/6 done/s);

  const whole = await screen();
  const listing = listingsOf('README.md').find(({ language }) => language === 'text');
  expectShown('README.md', [
    { ...listing, real: `${whole.slice(whole.search(/^── /m)).trimEnd()}\n` },
  ]);
});
