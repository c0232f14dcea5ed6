import { useEffect, useEffectEvent, useState } from 'react';
import { ROLES, type Target } from './model/focus.ts';
import type { Playback, Player } from './model/player.ts';
import { type Choices, DIAGRAMS, PANELS } from './page.ts';

/** The choices and the playhead, in the URL's query. Its fragment is the secret. */

/** Browsers refuse a page that rewrites its URL many times a second. */
const REST_MS = 150;

const opened = new URLSearchParams(location.search);

function targetOf(actor: string | null): Target | undefined {
  if (actor === null) return undefined;
  if (actor === 'follow') return 'action';

  const role = ROLES.find((known) => known === actor);
  return role ? { role } : { address: actor };
}

function nameOf(target: Target): string {
  if (target === 'action') return 'follow';
  return 'role' in target ? target.role : target.address;
}

export function choicesInUrl(): Partial<Choices> {
  const choices: Partial<Choices> = {
    view: opened.get('view') ?? undefined,
    diagram: DIAGRAMS.find((diagram) => diagram === opened.get('diagram')),
    panel: PANELS.find((panel) => panel === opened.get('panel')),
    member: opened.get('member') ?? undefined,
    target: targetOf(opened.get('actor')),
    task: opened.get('task'),
  };
  return Object.fromEntries(Object.entries(choices).filter(([, value]) => value));
}

export function useUrl(chosen: Partial<Choices>, player: Player, playback: Playback): void {
  const { frame, mode, length } = playback;

  // The record may come a moment after the first frame.
  const [wanted, setWanted] = useState(Number.parseInt(opened.get('at') ?? '', 10) || undefined);
  useEffect(() => {
    if (wanted === undefined || wanted > length) return;
    player.seek(wanted);
    setWanted(undefined);
  }, [wanted, length, player]);

  const { view, diagram, panel, member, target, task } = chosen;
  const fields = { view, diagram, panel, member, actor: target && nameOf(target), task };
  const query = String(
    new URLSearchParams(Object.entries(fields).filter(([, value]) => value) as string[][]),
  );
  // A counterexample opens on its first step, so its last must be named too.
  const at = mode === 'following' && !playback.opening.counterexample ? undefined : frame?.seq;

  const write = useEffectEvent(() => {
    const url = new URL(location.href);
    url.search = query;
    if (at) url.searchParams.set('at', String(at));
    history.replaceState(null, '', url);
  });

  useEffect(() => {
    const timer = setTimeout(write, REST_MS);
    return () => clearTimeout(timer);
  }, [query, at]);
}
