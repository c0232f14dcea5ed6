import type { Settings } from '../../../machines/shared/settings.ts';
import type { Frozen } from '../frozen.ts';
import type { Location } from '../location/location.ts';
import type { ResumeOptions } from '../options.ts';
import type { ProtocolInUse } from '../protocol/choose.ts';
import { openDependencies } from './dependencies.ts';
import { RunSession } from './session.ts';
import { RunState } from './state.ts';

/** What a session runs under. A new run has it from its options, and a stored one from its journal. */
export interface SessionSetup {
  settings: Settings;
  fixed: Omit<Frozen, 'profiles'>;
  protocol: ProtocolInUse;
}

/** Takes a run's lock, reads its journal and opens what it depends on. Nothing is set going. */
export async function openSession<Setup extends SessionSetup>(
  location: Location,
  options: ResumeOptions,
  setupFor: (state: RunState) => Setup | Promise<Setup>,
): Promise<Setup & { session: RunSession }> {
  const journal = await location.store.acquire();

  try {
    const state = await RunState.read(journal.read());
    const setup = await setupFor(state);
    const { settings, fixed, protocol } = setup;
    const { stayOpen = false } = options;

    const current = state.settingsFrom(settings);
    const dependencies = await openDependencies(location, journal, current, fixed, options);
    const session = new RunSession({ location, journal, state, dependencies, protocol, stayOpen });

    const { env = process.env, onWarning = () => {} } = options;
    const observed = { ...location, hasAPast: state.seq > 0 };
    const observer = await location.parts.observerOf(observed, env, onWarning);
    if (observer) {
      session.on('commit', (record) => observer.record(record)).on('close', () => observer.close());
    }
    return { ...setup, session };
  } catch (error) {
    await journal.close();
    throw error;
  }
}
