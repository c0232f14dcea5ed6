import { type Address, type AddressOf, listed, type Tag } from './addresses.ts';
import type { ChartName, Charts, Contexts, StateOf } from './charts.ts';
import { type Notes, noteKey } from './notes.ts';
import type { Settings } from './settings.ts';
import { type ActorSnapshot, isIn, type View } from './view.ts';

/** Typed reads of a view, shared by every chart's facts and by everything that shows a run. */

export type Actor<Chart extends ChartName> = ActorSnapshot<Contexts[Chart], Charts[Chart]['value']>;

/**
 * The actor at an address, or the first one listed under a key.
 *
 * @example
 * find(view, at.task('parser'))?.context.owner
 */
export function find<Chart extends ChartName>(view: View, to: AddressOf<Chart>) {
  const address = to.startsWith('#') ? view.under(to)[0] : to;
  return address === undefined ? undefined : (view.actor(address) as Actor<Chart> | undefined);
}

/**
 * An actor that exists for as long as the run does.
 *
 * @example
 * the(view, 'merge-queue').context.tip
 */
export function the<Chart extends 'run' | 'lead' | 'limiter' | 'merge-queue'>(
  view: View,
  chart: Chart,
): Actor<Chart> {
  return view.actor(chart) as Actor<Chart>;
}

/**
 * Every actor of a chart, or those under an index key.
 *
 * @example
 * all(view, 'task').filter((task) => isIn(task, 'failed'))
 */
export function all<Chart extends ChartName>(
  view: View,
  chart: Chart,
  key = listed.chart(chart),
): Actor<Chart>[] {
  return view.under(key).map((address) => view.actor(address) as Actor<Chart>);
}

export function tagged(view: View, tag: Tag): readonly Address[] {
  return view.under(listed.tagged(tag));
}

export function hasTag(actor: ActorSnapshot | undefined, tag: Tag): boolean {
  return actor?.keys.includes(listed.tagged(tag)) ?? false;
}

/**
 * A note that `keep` stored.
 *
 * @example
 * noteOf(view, 'task', 'parser')?.description
 */
export function noteOf<Kind extends keyof Notes>(view: View, kind: Kind, id?: string) {
  return view.note(noteKey(kind, id)) as Notes[Kind] | undefined;
}

/**
 * Settings are stored in a run's first record, before any other chart hears anything.
 *
 * @example
 * settingsOf(view).check
 */
export function settingsOf(view: View): Settings {
  return noteOf(view, 'settings') as Settings;
}

export function runIs(view: View, ...states: StateOf<'run'>[]): boolean {
  return isIn(the(view, 'run'), ...states);
}

/** Approvals are never removed, so their count gives the next id. */
export function nextRequestId(view: View): string {
  return `req_${view.under(listed.chart('approval')).length + 1}`;
}

/** The ids by which these approvals and plan gates are decided. */
export function requestIdsOf(actors: (ActorSnapshot | undefined)[]): string[] {
  const prefix = listed.request('');

  return actors
    .flatMap((actor) => actor?.keys ?? [])
    .filter((key) => key.startsWith(prefix))
    .map((key) => key.slice(prefix.length));
}

/** The ids of the requests that wait for the user. */
export function questionsOf(view: View): string[] {
  return requestIdsOf(tagged(view, 'asking').map((address) => view.actor(address)));
}

/** Every request so far to let set-up reach this host. */
export function hostRequestsOf(view: View, host: string): Actor<'approval'>[] {
  return all(view, 'approval', listed.hostRequests).filter(
    ({ context: { scope } }) => scope.kind === 'host' && scope.host === host,
  );
}
