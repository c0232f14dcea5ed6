import { messageOf } from '../../../machines/shared/errors.ts';
import { Host } from '../../kernel/host.ts';
import type { JournalRecord } from '../../kernel/record.ts';
import type { Protocol } from '../../kernel/step.ts';
import type { Journal } from '../../store/journal.ts';
import type { RunDependencies, Services } from '../effects/context.ts';
import { performerOf } from '../effects/perform.ts';
import type { Location } from '../location/location.ts';
import type { ProtocolInUse } from '../protocol/choose.ts';
import { pauseFor } from './lifecycle.ts';
import type { RunState } from './state.ts';

/** A run whose lock this process holds. */
export interface OpenedRun {
  location: Location;
  journal: Journal<JournalRecord>;
  state: RunState;
  dependencies: RunDependencies;
  protocol: ProtocolInUse;
}

interface Owner extends Pick<Services, 'onText' | 'onThought' | 'nextRecord'> {
  recorded(record: JournalRecord): void;
  failed(error: unknown): void;
}

/** Connects the kernel's host to a run's journal and to the handlers of its effects. */
export function hostOf(
  { location, journal, state, dependencies, protocol }: OpenedRun,
  compiled: Protocol,
  { recorded, failed, ...listeners }: Owner,
): Host {
  const { world, conversations } = state;
  const perform = performerOf(protocol.definition);
  const services: Services = {
    ...dependencies,
    ...listeners,
    view: world,
    root: location.repository.root,
    conversations,
    tell: (causes) => host.submit(causes),
  };

  const host: Host = new Host({
    protocol: compiled,
    world,
    journal,
    perform: (effect, id, signal) => perform(effect, { ...services, id, signal }),
    blocked: (error) => [pauseFor('blocked', dependencies.workspace.mask(messageOf(error)))],
    recorded: (record, answers) => {
      recorded(record);
      for (const answer of answers) dependencies.agents.answer(answer);
    },
    broken: failed,
  });
  return host;
}
