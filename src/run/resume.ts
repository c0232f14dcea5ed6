import { settingsOf } from '../../machines/facts/select.ts';
import { type Config, configSchema } from '../project/config.ts';
import { checked } from '../project/reading.ts';
import { eventsOf } from '../views/events.ts';
import { assertModelIsReachable, equip } from './equipment.ts';
import { frozenOf } from './frozen.ts';
import { type Location, locate } from './location.ts';
import type { ResumeOptions } from './options.ts';
import { Run } from './run.ts';
import { overlay } from './settings.ts';
import { RunState } from './state.ts';
import { restoreWorktrees } from './worktrees.ts';

/** Becomes the owner of a stored run, without setting it going. */
export async function takeOver(location: Location, options: ResumeOptions, config?: Config) {
  const journal = await location.store.acquire();

  try {
    const state = await RunState.read(journal.read());
    const stored = settingsOf(state.world);
    const { ending = stored.ending, attended = false } = options;
    const settings = { ...overlay(stored, config ?? {}), ending, attended };

    // Only a run that will go on needs its servers.
    const frozen = frozenOf(state.world);
    const fixed = config && !state.finale ? frozen : { ...frozen, mcpServers: {} };
    const equipment = await equip(location, journal, settings, fixed, options);

    const run = new Run({ location, journal, state, equipment, options });
    return { run, settings, workspace: equipment.workspace, finale: state.finale };
  } catch (error) {
    await journal.close();
    throw error;
  }
}

/** Goes on after a crash, a signal or a pause. A finished run only reports its outcome again. */
export async function resumeRun(options: ResumeOptions = {}): Promise<Run> {
  const config = checked('the settings', configSchema, options.config ?? {});
  const { run, settings, workspace, finale } = await takeOver(
    await locate(options),
    options,
    config,
  );

  if (finale) {
    for (const event of eventsOf(finale))
      if (event.type === 'run_finished') options.onEvent?.(event);
    await run.leave();
    return run;
  }

  try {
    assertModelIsReachable(options);
    await run.start([
      run.resumption(settings),
      ...(await restoreWorktrees(run.view, workspace, settings)),
    ]);
    return run;
  } catch (error) {
    await run.leave().catch(() => {});
    throw error;
  }
}
