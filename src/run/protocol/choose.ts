import { createHash } from 'node:crypto';
import { relative, resolve } from 'node:path';
import { protocol as builtIn } from '../../../machines/protocol.ts';
import type { ProtocolDefinition } from '../../../machines/shared/definition.ts';
import { UsageError } from '../../../machines/shared/errors.ts';
import type { View } from '../../../machines/shared/view.ts';
import { changedCharts } from '../../diagram/diagrams.ts';
import type { Outline } from '../../diagram/outline.ts';
import { misfitsOf } from '../../kernel/fit.ts';
import type { Cause, JournalRecord } from '../../kernel/record.ts';
import type { World } from '../../kernel/world.ts';
import { isWithin } from '../../store/disk.ts';
import { BUILT_IN_HANDLERS } from '../effects/perform.ts';

/** What a run keeps of a protocol that is not the built-in one. */
export interface StoredProtocol {
  /** From the repository's root if it lies inside, so that it is found in any clone. Null if a program passed it. */
  file: string | null;
  digest: string;
  /** Those that differ from the built-in ones. The page draws them with no code loaded. */
  charts: Outline[];
}

export interface ProtocolInUse {
  definition: ProtocolDefinition;
  stored: StoredProtocol | null;
}

/** A protocol, or the absolute path of a module whose default export is one. */
export type NamedProtocol = ProtocolDefinition | string;

const PROTOCOL_NOTE = 'protocol';

export const BUILT_IN: ProtocolInUse = { definition: builtIn, stored: null };

export function storedProtocolOf(view: View): StoredProtocol | null {
  return (view.note(PROTOCOL_NOTE) as StoredProtocol | undefined) ?? null;
}

/** The outlines of the changed charts, in a record that takes up a protocol. */
export function chartsIn({ notes }: JournalRecord): Outline[] | undefined {
  return (notes?.[PROTOCOL_NOTE] as StoredProtocol | null | undefined)?.charts;
}

/** What the caller named, with a path taken from its working directory. */
export function namedProtocol(options: {
  cwd?: string;
  protocol?: NamedProtocol;
  config?: { protocol?: string };
}): NamedProtocol | undefined {
  const named = options.protocol ?? options.config?.protocol;
  return typeof named === 'string' ? resolve(options.cwd ?? '.', named) : named;
}

export async function chooseProtocol(
  root: string,
  named: NamedProtocol = builtIn,
): Promise<ProtocolInUse> {
  if (named === builtIn) return BUILT_IN;

  if (typeof named === 'string') {
    const { definition, digest } = await (await import('./load.ts')).importProtocol(named);
    const file = isWithin(root, named) ? relative(root, named) : named;
    return { definition, stored: { file, digest, charts: await changedCharts(definition) } };
  }

  const definition = (await import('./check.ts')).checkedProtocol('The option `protocol`', named);
  const charts = await changedCharts(definition);
  const digest = createHash('sha256').update(JSON.stringify(charts)).digest('hex');
  return { definition, stored: { file: null, digest, charts } };
}

/** The file that a run recorded, if any. One that has changed is not even loaded. */
export async function recordedFile(root: string, view: View): Promise<string | undefined> {
  const stored = storedProtocolOf(view);
  if (!stored) return undefined;

  const { file, digest } = stored;
  const changed = (message: string) => new UsageError(message, { code: 'PROTOCOL_CHANGED' });
  if (file === null) {
    throw changed(
      'A program started this run with a protocol of its own. Pass that as `protocol` again, or name its file with `--protocol FILE`.',
    );
  }

  const path = resolve(root, file);
  const now = await (await import('../../project/protocol-file.ts'))
    .digestOf(path)
    .catch(() => undefined);
  if (now === digest) return path;

  throw changed(
    now === undefined
      ? `This run's protocol, ${path}, cannot be read. Put it back, or name it where it is now with \`--protocol FILE\`.`
      : `This run's protocol, ${path}, has changed since the run last used it. Put it back, or go on under it as it is now with \`--protocol ${path}\`.`,
  );
}

/** The protocol that a stored run goes on under. To name one is to agree to a change. */
export async function protocolToResume(
  root: string,
  world: World,
  named: NamedProtocol | undefined,
): Promise<ProtocolInUse> {
  const chosen = await chooseProtocol(root, named ?? (await recordedFile(root, world)));
  const { definition } = chosen;

  const handlers = { ...BUILT_IN_HANDLERS, ...definition.effects };
  const misfits = [
    ...misfitsOf(definition, world),
    ...[...world.effects]
      .filter(([, { effect }]) => !Object.hasOwn(handlers, effect.kind))
      .map(
        ([address, { effect }]) => `${address} waits for "${effect.kind}", which has no handler.`,
      ),
  ];
  if (misfits.length === 0) return chosen;

  throw new UsageError(
    `The run does not fit this protocol:\n  ${misfits.join('\n  ')}\nNothing was changed. Go on with the protocol and the Partitur that it last ran under, or start a new run; merged work is still on this run's branch.`,
    { code: 'PROTOCOL_MISFIT' },
  );
}

/** Records the protocol in use, unless the run already has it. */
export function noteProtocol({ stored }: ProtocolInUse, view: View): Cause[] {
  const isKnown = JSON.stringify(stored) === JSON.stringify(storedProtocolOf(view));
  return isKnown ? [] : [{ type: 'keep', key: PROTOCOL_NOTE, value: stored }];
}
