import { settingsOf } from '../../machines/shared/select.ts';
import { type Config, configSchema } from '../project/config.ts';
import { checked } from '../project/reading.ts';
import { eventsOf } from '../views/events.ts';
import { assertModelIsReachable, openDependencies } from './dependencies.ts';
import { frozenOf } from './frozen.ts';
import { type Location, locate } from './location.ts';
import { noteRepository } from './moved.ts';
import type { ResumeOptions } from './options.ts';
import type { Parts } from './parts.ts';
import { assertCommandsCanRun } from './preflight.ts';
import { Run } from './run.ts';
import { RunSession } from './session.ts';
import { overlay } from './settings.ts';
import { RunState } from './state.ts';
import { restoreWorktrees } from './worktrees.ts';

/** Becomes the owner of a stored run, without setting it going. */
export async function takeOver(location: Location, options: ResumeOptions, config?: Config) {
  const journal = await location.store.acquire();

  try {
    const state = await RunState.read(journal.read());
    const stored = settingsOf(state.world);
    const { ending = stored.ending, attended = false, stayOpen = false } = options;
    const settings = { ...overlay(stored, config ?? {}), ending, attended };

    // Only a run that will go on needs its servers.
    const frozen = frozenOf(state.world);
    const fixed = config && !state.finalRecord ? frozen : { ...frozen, mcpServers: {} };
    const dependencies = await openDependencies(
      location,
      journal,
      state.settingsFrom(settings),
      fixed,
      options,
    );

    const session = new RunSession({ location, journal, state, dependencies, stayOpen });
    return { owner: session, settings, finalRecord: state.finalRecord };
  } catch (error) {
    await journal.close();
    throw error;
  }
}

/** Goes on after a crash, a signal or a pause. A finished run only reports its outcome again. */
export async function resumeRun(options: ResumeOptions, parts: Parts): Promise<Run> {
  const config = checked('the settings', configSchema, options.config ?? {});
  const { owner, settings, finalRecord } = await takeOver(
    await locate(options, parts),
    options,
    config,
  );
  const run = new Run(owner, options);

  if (finalRecord) {
    const outcome = eventsOf(finalRecord).filter(({ type }) => type === 'run_finished');
    for (const event of outcome) run.emit('event', event);

    await owner.leave();
    return run;
  }

  try {
    assertModelIsReachable(options);
    await assertCommandsCanRun(owner.location, settings, options.env);
    noteRepository(owner.location);
    const losses = await restoreWorktrees(owner.world, owner.dependencies.workspace, settings);

    await owner.resume(settings, losses);
    return run;
  } catch (error) {
    await owner.leave().catch(() => {});
    throw error;
  }
}
